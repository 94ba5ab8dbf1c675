// The inbox of gates that wait for a person.

import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { ListedDecision } from "../../../controller/api/types.ts";
import { printable } from "../../../engine/base/text/format.ts";
import {
  type Column,
  Empty,
  Loaded,
  notify,
  Page,
  path,
  Section,
  Table,
  Tag,
  Time,
  useData,
} from "../../kit/mod.ts";
import { RunLink } from "../../parts/runs.tsx";

const COLUMNS: Column<ListedDecision>[] = [
  {
    title: "Question",
    class: "grow",
    cell: ({ id, questions }) => <a href={path`/decisions/${id}`}>{printable(questions[0].ask)}</a>,
  },
  { title: "Playbook", cell: ({ playbook }) => playbook },
  { title: "Task", class: "muted", cell: ({ task }) => printable(task) },
  { title: "Run", cell: ({ run_id }) => <RunLink id={run_id} /> },
  { title: "Asked", class: "muted", cell: ({ opened_at }) => <Time at={opened_at} /> },
  { title: "Expires", class: "muted", cell: ({ expires_at }) => <Time at={expires_at} /> },
  { title: "For", cell: ({ may_answer }) => may_answer ? <Tag tone="warn">you</Tag> : "others" },
];

export function DecisionsPage(): VNode {
  const empty = <Empty title="Nothing waits for an answer" />;
  return (
    <Page title="Decisions">
      <Loaded data={useData("/decisions", {}, { every: 3000 })}>
        {({ open }) => <Table items={open} columns={COLUMNS} empty={empty} />}
      </Loaded>
    </Page>
  );
}

/** On a run's page. */
export function RunDecisions({ run, version }: { run: string; version: unknown }): VNode | null {
  const open = useData("/decisions", { run }, { version, every: 5000 }).value?.open ?? [];
  return open.length === 0 ? null : (
    <Section title="Waits for an answer">
      <Table
        items={open}
        columns={COLUMNS.filter(({ title }) => !["Playbook", "Run"].includes(title))}
        empty={null}
      />
    </Section>
  );
}

/** In the menu: how many gates the person may answer. A new one also draws a notice. */
export function DecisionCount(): VNode | null {
  const yours = useData("/decisions", {}, { every: 5000 }).value?.open.filter((it) =>
    it.may_answer
  );
  const seen = useRef<Set<string>>(undefined);
  useEffect(() => {
    const fresh = seen.current && yours?.find(({ id }) => !seen.current!.has(id));
    if (fresh) notify(`${fresh.playbook} waits for your answer; see Decisions.`);
    if (yours) seen.current = new Set(yours.map(({ id }) => id));
  }, [yours?.map(({ id }) => id).join()]);
  return yours?.length
    ? (
      <>
        <Tag tone="warn">{yours.length}</Tag>
      </>
    )
    : null;
}
