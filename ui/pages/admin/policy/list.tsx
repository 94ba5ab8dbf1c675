import type { VNode } from "preact";
import type { PolicySet } from "../../../../controller/api/types.ts";
import { digestLabel } from "../../../../engine/base/text/format.ts";
import {
  type Column,
  Empty,
  Loaded,
  nameColumn,
  Page,
  path,
  Quiet,
  Section,
  Table,
  Tabs,
  Tag,
  Time,
  useAll,
  useQuery,
  who,
  withQuery,
} from "../../../kit/mod.ts";
import { Reference } from "./cedar.tsx";

type Listed = Omit<PolicySet, "text">;

const TABS: [string, string][] = [
  ["sets", "Sets"],
  ["fixed_rules", "Fixed rules"],
  ["schema", "Schema"],
];

const COLUMNS: Column<Listed>[] = [
  nameColumn("Set", ({ id, description, active }) => ({
    name: description || "No description",
    href: path`/policy/${id}`,
    tag: active && <Tag tone="good">in force</Tag>,
  })),
  { title: "Id", class: "tight", cell: ({ id }) => <code>{digestLabel(id)}</code> },
  {
    title: "By",
    class: "one-line",
    cell: ({ created_by }) => created_by ? who(created_by) : <Quiet />,
  },
  { title: "Stored", cell: ({ created_at }) => <Time at={created_at} /> },
];

export function PolicyPage(): VNode {
  const { tab } = useQuery();
  const sets = useAll("/authz/policy-sets");
  const active = sets.value?.find(({ active }) => active);
  const empty = <Empty title="No set that you may read">An administrator keeps the rules.</Empty>;
  return (
    <Page
      title="Policy"
      about="One set of Cedar rules decides every request. What no rule permits is denied."
      actions={active && (
        <a class="button primary" href={withQuery("/policy/new", { from: active.id })}>
          Edit the rules
        </a>
      )}
    >
      <Tabs param="tab" tabs={TABS} />
      <Section>
        {tab === "schema" || tab === "fixed_rules" ? <Reference part={tab} /> : (
          <Loaded data={sets}>
            {(sets) => <Table items={sets.toSorted(byRelevance)} columns={COLUMNS} empty={empty} />}
          </Loaded>
        )}
      </Section>
    </Page>
  );
}

/** The one in force, then the newest. */
function byRelevance(a: Listed, b: Listed): number {
  const newer = (b.created_at ?? "").localeCompare(a.created_at ?? "");
  return Number(b.active) - Number(a.active) || newer;
}
