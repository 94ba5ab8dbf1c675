import type { VNode } from "preact";
import type { Secret } from "../../../../controller/api/types.ts";
import {
  type Column,
  DialogButton,
  Empty,
  May,
  nameColumn,
  navigate,
  Page,
  PagedTable,
  path,
  Section,
  Tag,
  Time,
  useQuery,
} from "../../../kit/mod.ts";
import { Principal } from "../parts/principals.tsx";
import { NewSecretForm } from "./forms.tsx";
import { PlaybookNeeds } from "./needs.tsx";
import { KINDS, VISIBILITIES } from "./words.ts";

const COLUMNS: Column<Secret>[] = [
  nameColumn("Name", (it) => ({
    name: it.name,
    href: path`/secrets/${it.id}`,
    about: it.description,
  })),
  { title: "Kind", class: "tight", cell: ({ kind }) => KINDS[kind] },
  {
    title: "Given to",
    cell: ({ visibility }) => (
      <Tag tone={visibility === "agent_visible" ? "warn" : "plain"}>{VISIBILITIES[visibility]}</Tag>
    ),
  },
  { title: "Owner", class: "one-line", cell: ({ owner }) => <Principal name={owner} /> },
  { title: "Value set", cell: (it) => <Time at={it.rotated_at ?? it.created_at} /> },
];

export function SecretsPage(): VNode {
  const { playbook } = useQuery();
  const empty = (
    <Empty title="No secrets yet">
      Store a token or a file, then bind it to the playbooks whose runs need it.
    </Empty>
  );
  return (
    <Page
      title="Secrets"
      about="Tokens and files for runs. A value is never shown again, and each use is recorded."
      actions={
        <May verb="create" type="secret">
          <DialogButton label="New secret" class="primary">
            <NewSecretForm onCreated={({ id }) => navigate(path`/secrets/${id}`)} />
          </DialogButton>
        </May>
      }
    >
      {playbook && <PlaybookNeeds playbook={playbook} />}
      <Section>
        <PagedTable path="/secrets" columns={COLUMNS} empty={empty} />
      </Section>
    </Page>
  );
}
