import type { VNode } from "preact";
import type { Provider } from "../../../../controller/api/types.ts";
import {
  type Column,
  DialogButton,
  Empty,
  May,
  nameColumn,
  Page,
  PagedTable,
  path,
  Quiet,
  Section,
  Tag,
} from "../../../kit/mod.ts";
import { Principal } from "../parts/principals.tsx";
import { Defaults } from "./defaults.tsx";
import { ProviderForm } from "./form.tsx";
import { KINDS } from "./words.ts";

const COLUMNS: Column<Provider>[] = [
  nameColumn("Provider", (it) => ({
    name: it.display_name,
    href: path`/providers/${it.id}`,
    tag: !it.enabled && <Tag tone="warn">disabled</Tag>,
    about: it.endpoint ?? KINDS[it.kind],
  })),
  {
    title: "Model",
    class: "one-line",
    cell: ({ default_model }) => default_model ? <code>{default_model}</code> : <Quiet />,
  },
  { title: "Roles", class: "tight", cell: ({ roles }) => roles.join(", ") },
  { title: "Key", class: "one-line", cell: (it) => it.secret_name ?? <Quiet>the run's own</Quiet> },
  { title: "Owner", class: "one-line", cell: ({ owner }) => <Principal name={owner} /> },
];

export function ProvidersPage(): VNode {
  const empty = (
    <Empty title="No providers yet">
      Until there is one, runs use the model that their pack names, with the controller's own login.
    </Empty>
  );
  return (
    <Page
      title="Providers"
      about="Where runs get their models, and with whose key."
      actions={
        <May verb="create" type="model_provider">
          <DialogButton label="New provider" class="primary" wide>
            <ProviderForm />
          </DialogButton>
        </May>
      }
    >
      <Section>
        <PagedTable path="/providers" columns={COLUMNS} empty={empty} />
      </Section>
      <Defaults />
    </Page>
  );
}
