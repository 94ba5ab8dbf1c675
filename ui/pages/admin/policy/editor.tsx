import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { PolicySet } from "../../../../controller/api/types.ts";
import {
  api,
  asFailure,
  Confirm,
  DialogButton,
  Field,
  FormButton,
  Loaded,
  navigate,
  Page,
  path,
  Section,
  send,
  sentence,
  useData,
  useQuery,
  type Values,
} from "../../../kit/mod.ts";
import { colourCedar, Reference } from "./cedar.tsx";

const TYPING_PAUSE_MS = 500;

/** What the controller said of `text`. */
interface Verdict {
  text: string;
  problem?: string;
}

export function PolicyEditorPage(): VNode {
  const { from = "default" } = useQuery();
  const start = useData("/authz/policy-sets/{id}", { id: from });
  return (
    <Page
      title="Edit the rules"
      up={["/policy", "Policy"]}
      about="Storing makes a new set. Nothing changes until you activate it."
      actions={
        <DialogButton label="Schema" wide>
          <div class="stack">
            <Reference part="schema" />
          </div>
        </DialogButton>
      }
    >
      <Loaded data={start}>{(set) => <Editor key={set.id} {...set} />}</Loaded>
    </Page>
  );
}

function Editor(start: PolicySet): VNode {
  // The draft outlives a reload, or a look at another page.
  const draft = `crucible.policy.${start.id}`;
  const [text, setText] = useState(sessionStorage.getItem(draft) ?? start.text);
  const area = useRef<HTMLTextAreaElement>(null);
  const verdict = useVerdict(text, text !== start.text);
  const line = Number(/^line (\d+):/.exec(verdict?.problem ?? "")?.[1]);
  const lines = text.split("\n");

  function edit(edited: string): void {
    setText(edited);
    sessionStorage.setItem(draft, edited);
  }
  function goToLine(): void {
    const at = lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, 0);
    area.current!.focus({ preventScroll: true });
    area.current!.setSelectionRange(at, at + lines[line - 1].length);
    document.querySelector(".editor .faulty")!.scrollIntoView({ block: "center" });
  }
  async function store({ description }: Values): Promise<void> {
    const { id } = await api.post("/authz/policy-sets", { text, description });
    sessionStorage.removeItem(draft);
    navigate(path`/policy/${id}`);
  }
  return (
    <Section>
      <div class="editor-bar">
        <div role="status">
          <Status verdict={verdict} isEdited={text !== start.text} />
        </div>
        <div class="buttons">
          {line > 0 && <button type="button" onClick={goToLine}>Go to line {line}</button>}
          {text !== start.text && (
            <Confirm
              label="Discard"
              title="Discard your changes?"
              run={() => edit(start.text)}
            />
          )}
          <FormButton
            label="Store"
            class="primary"
            title="Store these rules as a new set"
            onSubmit={store}
          >
            <Field name="description" label="What this set is for" required />
          </FormButton>
        </div>
      </div>
      {/* The textarea lies over a coloured copy of its text, which also gives it its height. */}
      <div class="editor">
        <pre class="listing" aria-hidden="true">
          {lines.map((it, at) => <div key={at} class={at + 1 === line ? "faulty" : undefined}>{colourCedar(it)}</div>)}
        </pre>
        <textarea
          ref={area}
          aria-label="Rules"
          aria-invalid={Boolean(verdict?.problem)}
          spellcheck={false}
          autocapitalize="off"
          value={text}
          onInput={(event) => edit(event.currentTarget.value)}
        />
      </div>
    </Section>
  );
}

function Status({ verdict, isEdited }: { verdict?: Verdict; isEdited: boolean }): VNode {
  if (!isEdited) return <p class="callout plain">The rules are checked as you type.</p>;
  if (!verdict) return <p class="callout plain">Checking…</p>;
  if (verdict.problem) return <p class="callout bad">{sentence(verdict.problem)}</p>;
  return <p class="callout good">These rules are valid.</p>;
}

/** Asks at each pause in the typing. Gives nothing while the answer is about other text. */
function useVerdict(text: string, isEdited: boolean): Verdict | undefined {
  const [verdict, setVerdict] = useState<Verdict>();
  useEffect(() => {
    if (!isEdited) return;
    const stop = new AbortController();
    const timer = setTimeout(async () => {
      const problem = await send("POST /authz/check", { text }, { signal: stop.signal })
        .then(() => undefined, (error) => asFailure(error).message);
      if (!stop.signal.aborted) setVerdict({ text, problem });
    }, TYPING_PAUSE_MS);
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [text, isEdited]);
  return verdict?.text === text ? verdict : undefined;
}
