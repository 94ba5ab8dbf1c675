// How a run is named and listed, wherever it appears.

import type { VNode } from "preact";
import type { Run, RunStatus } from "../../controller/api/types.ts";
import { clip, dollars, formatElapsed, printable } from "../../engine/base/text/format.ts";
import { Badge, Meter } from "../../engine/views/components/basics.tsx";
import { LANES, type Look, scoreText } from "../../engine/views/flow/wording.ts";
import { type Column, path, Time, who } from "../kit/mod.ts";
import { useStore } from "../kit/store.ts";
import { clock } from "../kit/text.tsx";

export const RUN_LOOKS: Record<RunStatus, Look> = {
  queued: { label: "queued", tone: "plain", mark: "○" },
  running: { label: "running", tone: "live", mark: "●" },
  waiting: { label: "waiting", tone: "warn", mark: "?" },
  finished: { label: "finished", tone: "good", mark: "✓" },
  failed: { label: "failed", tone: "bad", mark: "✗" },
  cancelled: { label: "cancelled", tone: "plain", mark: "–" },
};

const WAITS = { approval: "needs approval", resume: "paused", answer: "needs an answer" };

export function lookOfRun({ status, cancelled_at, progress }: Run): Look {
  const wait = cancelled_at ? "cancelling" : progress?.needs && WAITS[progress.needs];
  return (status === "running" || status === "waiting") && wait
    ? { label: wait, tone: "warn", mark: "!" }
    : RUN_LOOKS[status];
}

export function nameOfRun({ playbook, lane }: Run): string {
  return playbook ?? LANES[lane];
}

/** Ids begin with their time, so the end tells them apart. */
export function shortId(id: string): string {
  return id.slice(-6);
}

export function RunLink({ id }: { id: string }): VNode {
  return <a class="mono" href={path`/runs/${id}`}>{shortId(id)}</a>;
}

/** Tells one launch from a repeat of its request. `randomUUID` would need HTTPS. */
export function idempotencyKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

export const RUN_COLUMNS: Column<Run>[] = [
  {
    title: "Run",
    class: "tight",
    cell: (run) => (
      <a href={path`/runs/${run.id}`}>
        <span class="strong">{nameOfRun(run)}</span>{" "}
        <span class="mono muted">{shortId(run.id)}</span>
      </a>
    ),
  },
  { title: "Status", cell: (run) => <Badge look={lookOfRun(run)} /> },
  { title: "Progress", class: "grow", cell: (run) => <Progress run={run} /> },
  { title: "Cost", class: "number", cell: (run) => dollars(run.cost_usd, run.cost_unknown) },
  { title: "Time", class: "number", cell: (run) => <Elapsed run={run} /> },
  {
    title: "Launched",
    class: "tight muted",
    cell: ({ created_at, origin, launched_by }) => (
      <>
        <Time at={created_at} /> by{" "}
        {origin === "manual" ? who(launched_by) : origin.replace("deferred", "one-shot")}
      </>
    ),
  },
];

function Progress({ run: { status, progress, reason, best_score } }: { run: Run }): VNode {
  const counting = status === "running" && progress?.total;
  const words = [
    counting && `${progress.done} of ${progress.total}`,
    best_score !== null && `best ${scoreText(best_score, progress?.margin)}`,
    reason && printable(clip(reason, 140)),
  ];
  return (
    <div class="progress muted">
      {counting ? <Meter value={progress.done} max={progress.total!} label="Progress" /> : null}
      {words.filter(Boolean).join(" · ")}
    </div>
  );
}

function Elapsed({ run: { started_at, ended_at } }: { run: Run }): VNode {
  const now = useStore(clock);
  if (!started_at) return <span class="muted">–</span>;
  const ms = (ended_at ? Date.parse(ended_at) : now) - Date.parse(started_at);
  return <span>{formatElapsed(Math.max(0, ms) / 1000)}</span>;
}
