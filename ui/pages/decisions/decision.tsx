// One gate: its review, its evidence, and the form that answers it.

import type { VNode } from "preact";
import type { DecisionDetail } from "../../../controller/api/types.ts";
import { dollars, printable } from "../../../engine/base/text/format.ts";
import type { GateQuestion } from "../../../engine/journal/events.ts";
import { JsonBlock } from "../../../engine/views/components/basics.tsx";
import { Diff } from "../../../engine/views/components/diff.tsx";
import {
  api,
  apiUrl,
  Facts,
  Field,
  Form,
  Loaded,
  Page,
  type Params,
  Section,
  Tag,
  Time,
  useData,
  type Values,
  who,
} from "../../kit/mod.ts";
import { Files } from "../../parts/files.tsx";
import { Markdown } from "../../parts/markdown.tsx";
import { RunLink } from "../../parts/runs.tsx";

const UP: [string, string] = ["/decisions", "Decisions"];
const TONES = { open: "warn", answered: "good", expired: "plain", withdrawn: "plain" } as const;

export function DecisionPage({ id }: Params): VNode {
  // The evidence may be large, so it is read again only when the gate closes.
  const isOpen = useData("/decisions", {}, { every: 5000 }).value?.open.some((it) => it.id === id);
  const data = useData("/decisions/{id}", { id }, { version: isOpen ?? true });
  return <Loaded data={data}>{(decision) => <Decision {...decision} />}</Loaded>;
}

function Decision(decision: DecisionDetail): VNode {
  const { id, playbook, task, state, evidence } = decision;
  const inputs = Object.entries(evidence.inputs);
  const files = inputs.flatMap(([from, { files = [] }]) =>
    files.map(({ path, base64, media_type }) => {
      const name = `${from}/${path}`;
      const url = apiUrl("/decisions/{id}/files/{key}", { id, key: name });
      return {
        name,
        url,
        size: Math.floor(base64.length * 0.75),
        isPage: /html|svg/.test(media_type),
      };
    })
  );
  const facts = {
    run: <RunLink id={decision.run_id} />,
    asked: <Time at={decision.opened_at} />,
    expires: decision.expires_at && <Time at={decision.expires_at} />,
    "spent so far": dollars(evidence.run.spent_usd),
  };
  return (
    <Page
      title={`${playbook}: ${printable(task)}`}
      up={UP}
      badge={<Tag tone={TONES[state]}>{state}</Tag>}
      about={<Facts of={facts} />}
    >
      {evidence.review && (
        <Section title="Review">
          <Markdown text={evidence.review} />
        </Section>
      )}
      <Section title="Answer">
        <Answer {...decision} />
      </Section>
      {evidence.diff && (
        <Section title="Changes so far">
          <Diff patch={evidence.diff} />
        </Section>
      )}
      {files.length > 0 && (
        <Section title="Files">
          <div class="buttons">
            {files.filter(({ isPage }) => isPage).map(({ name, url }) => (
              <a key={name} class="button small" href={url} target="_blank" rel="noreferrer">
                Open {printable(name)}
              </a>
            ))}
          </div>
          <Files files={files} />
        </Section>
      )}
      {inputs.map(([name, { status, output }]) => (
        <Section key={name} title={`${printable(name)}: ${status}`}>
          <JsonBlock of={output ?? null} />
        </Section>
      ))}
    </Page>
  );
}

function Answer(
  { id, state, questions, answer, may_answer, evidence_digest, evidence }: DecisionDetail,
): VNode {
  if (answer) {
    const given = questions.map((
      { id, ask },
    ) => [printable(ask), printable(answer.labels[id].join(", "))]);
    const facts = {
      by: who(answer.decided_by),
      at: <Time at={answer.decided_at} />,
      note: printable(answer.note ?? ""),
    };
    return <Facts of={{ ...Object.fromEntries(given), ...facts }} />;
  }
  if (state !== "open") return <p class="muted">It closed without an answer.</p>;
  if (!may_answer) {
    return <p class="muted">It is for the run's owner, or a maintainer of its team, to answer.</p>;
  }
  // Fields go by position, since a label may be any text.
  const send = ({ note, ...values }: Values) => {
    const labels = questions.map(({ id, options, multiple }, at) => [
      id,
      options.filter((_, index) =>
        multiple ? values[`q${at}`][index] : values[`q${at}`] === String(index)
      )
        .map(({ label }) => label),
    ]);
    return api.post("/decisions/{id}/answer", {
      id,
      labels: Object.fromEntries(labels),
      evidence_digest,
      note,
    });
  };
  return (
    <Form submit="Answer" onSubmit={send}>
      {questions.map((question, at) => {
        const leadsTo = evidence.gated.filter((it) => it.question === question.id)
          .map(({ name, labels }) => `${labels.join(" or ")} runs ${name}`).join("; ");
        return <Question key={at} {...question} name={`q${at}`} hint={printable(leadsTo)} />;
      })}
      <Field
        name="note"
        label="Note"
        type="textarea"
        rows={2}
        hint="the tasks after the gate can read it"
      />
    </Form>
  );
}

function Question(
  { name, ask, options, multiple, hint }: GateQuestion & { name: string; hint: string },
): VNode {
  const texts = options.map(({ label, description }) =>
    printable(description ? `${label}: ${description}` : label)
  );
  if (!multiple) {
    const menu = texts.map((text, index) => [String(index), text] as const);
    return (
      <Field
        name={name}
        label={printable(ask)}
        options={[["", "Choose one"], ...menu]}
        required
        hint={hint}
      />
    );
  }
  return (
    <div class="stack" role="group" aria-label={printable(ask)}>
      <p class="strong">{printable(ask)}</p>
      {texts.map((text, index) => (
        <Field key={index} name={`${name}.${index}`} label={text} type="checkbox" />
      ))}
      {hint && <p class="muted">{hint}</p>}
    </div>
  );
}
