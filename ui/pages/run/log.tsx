// A log of any size, one window at a time. The address keeps the place; without one it shows the end.

import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Input, LogPage, Run } from "../../../controller/api/types.ts";
import { printableLines } from "../../../engine/base/text/format.ts";
import type { FlowStep } from "../../../engine/views/flow/types.ts";
import {
  Action,
  api,
  bytes,
  Empty,
  here,
  Loaded,
  navigate,
  useData,
  useQuery,
} from "../../kit/mod.ts";

const WINDOW = 64 * 1024;
/** A window begins at a whole line if one starts this near. Going back overlaps by more. */
const LINE = 1000;
const STEP_BACK = WINDOW - 8 * LINE;
const LARGEST_PAGE = 1 << 20;

export function Log({ run, step, live }: { run: Run; step?: FlowStep; live: boolean }): VNode {
  const { at: place = "" } = useQuery();
  const at = /^\d+$/.test(place) ? Number(place) : undefined;
  const whose = { id: run.id, task: step?.name, iter: step?.iter, candidate: step?.candidate };
  const cursor = at === undefined ? -WINDOW : Math.max(0, at - 1);
  const data = useData("/runs/{id}/log", { ...whose, cursor, limit: WINDOW }, {
    every: live ? 1000 : undefined,
    version: run.ended_at,
  });
  // The controls stay, and keep the focus, while the next window loads.
  const last = useRef(data.value);
  last.current = data.value ?? last.current;
  const page = last.current;
  return (
    <div class="stack">
      {page && page.size > WINDOW && (
        <Places
          page={page}
          at={at}
          download={() => save(whose, page.size)}
        />
      )}
      <Loaded data={data}>
        {(page) =>
          page.size > 0
            ? <Lines text={at ? fromWholeLine(page.text) : page.text} follows={at === undefined} />
            : <Empty title={live ? "Nothing has been written yet" : "Nothing was written"} />}
      </Loaded>
    </div>
  );
}

interface PlacesProps {
  page: LogPage;
  at?: number;
  download(): Promise<void>;
}

function Places({ page: { cursor, next, size }, at, download }: PlacesProps): VNode {
  const go = (at: number | null) => navigate(here({ at }), { replace: true });
  const goOn = (at: number) => go(at + WINDOW < size ? at : null);
  return (
    <div class="buttons">
      <button type="button" class="small" onClick={() => go(0)}>Start</button>
      <button type="button" class="small" onClick={() => go(Math.max(0, cursor - STEP_BACK))}>
        Earlier
      </button>
      <input
        type="range"
        class="spread"
        aria-label="Place in the log"
        max="100"
        value={at === undefined ? 100 : Math.round(100 * at / size)}
        onInput={(event) => goOn(Math.round(size * event.currentTarget.valueAsNumber / 100))}
      />
      <button type="button" class="small" onClick={() => goOn(next)}>Later</button>
      <button type="button" class="small" onClick={() => go(null)}>End</button>
      <span class="muted number">{bytes(next)} of {bytes(size)}</span>
      <Action label="Download" class="small" run={download} />
    </div>
  );
}

function Lines({ text, follows }: { text: string; follows: boolean }): VNode {
  const frame = useRef<HTMLPreElement>(null);
  const atEnd = useRef(follows);
  useLayoutEffect(() => {
    if (follows && atEnd.current) frame.current!.scrollTop = frame.current!.scrollHeight;
  }, [text]);
  function scrolled(): void {
    const { scrollTop, clientHeight, scrollHeight } = frame.current!;
    atEnd.current = scrollHeight - scrollTop - clientHeight < 8;
  }
  return (
    <pre class="text log" ref={frame} tabIndex={0} onScroll={scrolled}>
      {printableLines(text.replaceAll("\t", "    "))}
    </pre>
  );
}

async function save(whose: Input<"GET /runs/{id}/log">, size: number): Promise<void> {
  const texts = [];
  for (let cursor = 0; cursor < size;) {
    const page = await api.get("/runs/{id}/log", { ...whose, cursor, limit: LARGEST_PAGE });
    if (page.next <= cursor) break;
    texts.push(page.text);
    cursor = page.next;
  }
  const href = URL.createObjectURL(new Blob(texts, { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: "crucible.log" }).click();
  URL.revokeObjectURL(href);
}

function fromWholeLine(text: string): string {
  return text.slice(text.slice(0, LINE).indexOf("\n") + 1);
}
