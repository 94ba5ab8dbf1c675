import type { VNode } from "preact";
import type { Turn } from "../../../../controller/api/types.ts";
import { clip, dollars } from "../../../../engine/base/text/format.ts";
import {
  type Column,
  Empty,
  nameColumn,
  Page,
  PagedTable,
  path,
  Section,
  StatusTabs,
  Time,
  useQuery,
} from "../../../kit/mod.ts";
import { REFRESH_MS } from "./gate.tsx";
import { IssueLink, TURN_KINDS, TURN_TONES, TurnTag } from "./words.tsx";

export const TURN_COLUMNS: Column<Turn>[] = [
  nameColumn("Turn", ({ id, kind, reason, verdict }) => ({
    name: TURN_KINDS[kind],
    href: path`/turns/${id}`,
    about: clip(reason ?? (verdict ? `${verdict.tier}: ${verdict.rationale}` : ""), 200),
  })),
  { title: "Status", cell: ({ status }) => <TurnTag status={status} /> },
  { title: "Cost", class: "number", cell: (turn) => dollars(turn.cost_usd, turn.cost_unknown) },
  { title: "Started", cell: ({ created_at }) => <Time at={created_at} /> },
];

const WITH_ISSUE = TURN_COLUMNS.toSpliced(1, 0, {
  title: "Issue",
  class: "one-line",
  cell: ({ issue }) => <IssueLink issue={issue} />,
});

export function TurnsPage(): VNode {
  const { status } = useQuery();
  return (
    <Page
      title="Turns"
      about="The paid steps before a run: ranking an issue, and drafting its pack."
    >
      <StatusTabs of={Object.keys(TURN_TONES)} />
      <Section>
        <PagedTable
          path="/turns"
          query={{ status: status as Turn["status"] }}
          every={REFRESH_MS}
          columns={WITH_ISSUE}
          empty={<Empty title={status ? `No ${status} turns` : "No turns yet"} />}
        />
      </Section>
    </Page>
  );
}
