import type { VNode } from "preact";
import type { Playbook } from "../../../controller/api/types.ts";
import { clip } from "../../../engine/base/text/format.ts";
import { LANES } from "../../../engine/views/flow/wording.ts";
import {
  actionsColumn,
  type Column,
  Empty,
  May,
  Page,
  PagedTable,
  path,
  Prose,
  Section,
  Tag,
  who,
} from "../../kit/mod.ts";

const COLUMNS: Column<Playbook>[] = [
  {
    title: "Name",
    class: "tight",
    cell: ({ id }) => <a class="strong" href={path`/playbooks/${id}`}>{id}</a>,
  },
  { title: "Kind", cell: (playbook) => <LaneTag playbook={playbook} /> },
  {
    title: "About",
    class: "grow muted",
    cell: ({ description }) => <Prose text={clip(description, 300)} />,
  },
  { title: "Owner", class: "tight muted", cell: ({ owner }) => who(owner) },
  actionsColumn(({ id, awaits_approval }) =>
    awaits_approval
      ? <a class="badge warn" href={path`/playbooks/${id}?tab=exposure`}>awaits approval</a>
      : (
        <May verb="launch" type="playbook" id={id}>
          <a class="button small" href={path`/playbooks/${id}/launch`}>Launch</a>
        </May>
      )
  ),
];

export function PlaybooksPage(): VNode {
  return (
    <Page
      title="Playbooks"
      about="The packs that can be launched here."
      actions={
        <May verb="create" type="playbook">
          <a class="button" href="/optimize">Optimise a repository</a>
          <a class="button primary" href="/register">Register a pack</a>
        </May>
      }
    >
      <Section>
        <PagedTable
          path="/playbooks"
          every={10_000}
          columns={COLUMNS}
          empty={
            <Empty title="No playbooks yet">
              <May verb="create" type="playbook" otherwise="Ask an administrator to add one.">
                <p>
                  Register a pack from Git, or <a href="/register?from=example">run an example</a>.
                </p>
              </May>
            </Empty>
          }
        />
      </Section>
    </Page>
  );
}

export function LaneTag({ playbook: { lane } }: { playbook: Playbook }): VNode {
  return <Tag tone={lane === "playbook" ? "plain" : "live"}>{LANES[lane].toLowerCase()}</Tag>;
}
