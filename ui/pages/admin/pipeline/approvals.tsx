import type { VNode } from "preact";
import type { Approval } from "../../../../controller/api/types.ts";
import { digestLabel } from "../../../../engine/base/text/format.ts";
import {
  type Column,
  Empty,
  nameColumn,
  Page,
  PagedTable,
  path,
  Section,
  Tag,
  Time,
} from "../../../kit/mod.ts";
import { Principal } from "../parts/principals.tsx";
import { REFRESH_MS } from "./gate.tsx";

const COLUMNS: Column<Approval>[] = [
  nameColumn("Issue", ({ issue, title, repo, stale }) => ({
    name: title,
    href: path`/approvals/${issue}`,
    tag: stale && <Tag tone="warn">issue edited since</Tag>,
    about: repo,
  })),
  { title: "Pack", class: "tight", cell: (it) => <code>{digestLabel(it.pack_digest)}</code> },
  { title: "Owner", class: "one-line", cell: ({ owner }) => <Principal name={owner} /> },
  { title: "Drafted", cell: ({ created_at }) => <Time at={created_at} /> },
];

export function ApprovalsPage(): VNode {
  const empty = (
    <Empty title="Nothing awaits approval">
      <p>
        A pack appears here once it is drafted for one of the <a href="/issues">issues</a>.
      </p>
    </Empty>
  );
  return (
    <Page
      title="Approvals"
      about="Packs that an agent drafted. None runs until a person approves it."
    >
      <Section>
        <PagedTable path="/approvals" every={REFRESH_MS} columns={COLUMNS} empty={empty} />
      </Section>
    </Page>
  );
}
