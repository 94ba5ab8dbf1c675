// For the home page: what in the issue pipeline waits for a person.

import type { VNode } from "preact";
import type { Approval, Issue } from "../../../../controller/api/types.ts";
import { clip } from "../../../../engine/base/text/format.ts";
import {
  api,
  type Column,
  nameColumn,
  path,
  Section,
  Table,
  Tag,
  Time,
  useLoad,
} from "../../../kit/mod.ts";

const EVERY_MS = 10_000;
const MOST_OF_A_KIND = 5;

interface Waiting {
  href: string;
  title: string;
  about: string;
  need: "approval" | "parked";
  since: string;
}

const COLUMNS: Column<Waiting>[] = [
  nameColumn("Issue", ({ href, title, about }) => ({ name: title, href, about })),
  {
    title: "Status",
    cell: ({ need }) =>
      need === "parked" ? <Tag tone="bad">parked</Tag> : <Tag tone="warn">awaiting approval</Tag>,
  },
  { title: "Since", cell: ({ since }) => <Time at={since} /> },
];

export function NeedsPerson(): VNode | null {
  const { value } = useLoad("waiting issues", loadWaiting, { every: EVERY_MS });
  if (!value?.items.length) return null;
  const { items, pending, parked } = value;
  return (
    <Section
      title="Issues that need a person"
      actions={
        <>
          {pending > 0 && <a class="button small" href="/approvals">{pending} to approve</a>}
          {parked > 0 && <a class="button small" href="/inbox">{parked} parked</a>}
        </>
      }
    >
      <Table items={items} columns={COLUMNS} empty={null} />
    </Section>
  );
}

async function loadWaiting(signal: AbortSignal) {
  const { enabled, issues } = await api.get("/pipeline", {}, { signal });
  const [pending, parked] = [issues.scoped + issues["awaiting-approval"], issues.parked];
  const limit = MOST_OF_A_KIND;
  const none = { items: [] };
  const [{ items: approvals }, { items: aside }] = await Promise.all([
    enabled && pending > 0 ? api.get("/approvals", { limit }, { signal }) : none,
    enabled && parked > 0 ? api.get("/issues", { status: "parked", limit }, { signal }) : none,
  ]);
  // What a person has parked has had its attention.
  const stuck = aside.filter(({ parked_by }) => parked_by === "machine");
  return { pending, parked, items: [...approvals.map(toApprove), ...stuck.map(toUnpark)] };
}

function toApprove({ issue, title, repo, created_at }: Approval): Waiting {
  const href = path`/approvals/${issue}`;
  return { href, title, about: repo, need: "approval", since: created_at };
}

function toUnpark({ key, title, reason, updated_at }: Issue): Waiting {
  const about = clip(reason ?? "", 200);
  return { href: path`/issues/${key}`, title, about, need: "parked", since: updated_at };
}
