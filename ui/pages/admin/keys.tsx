import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ApiKey, Input, NewApiKey } from "../../../controller/api/types.ts";
import { TextBlock } from "../../../engine/views/components/basics.tsx";
import {
  actionsColumn,
  api,
  type Column,
  Confirm,
  DialogButton,
  Empty,
  Field,
  Form,
  nameColumn,
  Page,
  PagedTable,
  Section,
  Tag,
  Time,
  who,
} from "../../kit/mod.ts";
import { ShownOnce } from "./parts/copy.tsx";

const TONES = { live: "good", expired: "warn", revoked: "plain" } as const;

const COLUMNS: Column<ApiKey>[] = [
  nameColumn("Key", ({ id, name }) => ({ name, about: <code>crk_{id}_…</code> })),
  { title: "Acts as", class: "one-line", cell: ({ owner }) => who(owner) },
  { title: "State", cell: ({ state }) => <Tag tone={TONES[state]}>{state}</Tag> },
  {
    title: "Last used",
    cell: ({ used_at }) => <Time at={used_at} otherwise="never" />,
  },
  {
    title: "Expires",
    cell: (key) => <Time at={key.state === "revoked" ? null : key.expires_at} />,
  },
  actionsColumn(({ id, name, state }) =>
    state === "live" && (
      <Confirm
        label="Revoke"
        class="small danger"
        title={`Revoke ${name}?`}
        run={() => api.delete("/keys/{id}", { id })}
      >
        Whatever uses this key stops working at once.
      </Confirm>
    )
  ),
];

export function KeysPage(): VNode {
  const empty = (
    <Empty title="No API keys yet">Make one to use crux, the API or an MCP client as you.</Empty>
  );
  return (
    <Page
      title="API keys"
      about="A key has its maker's rights, whatever they are at each request."
      actions={
        <DialogButton label="New key" class="primary">
          <NewKey />
        </DialogButton>
      }
    >
      <Section>
        <PagedTable path="/keys" every={10_000} columns={COLUMNS} empty={empty} />
      </Section>
    </Page>
  );
}

function NewKey(): VNode {
  const [key, setKey] = useState<NewApiKey>();
  if (key) {
    const commands = [
      `export CONTROLLER_URL=${location.origin}`,
      "export CONTROLLER_API_TOKEN=<the key>",
      "crux whoami",
    ];
    return (
      <ShownOnce label="API key" text={key.token}>
        <TextBlock text={commands.join("\n")} />
        <p class="muted">
          An MCP client sends it as a bearer token to <code>{location.origin}/mcp</code>.
        </p>
      </ShownOnce>
    );
  }
  return (
    <Form
      submit="Create"
      onSubmit={async (values: Input<"POST /keys">) => setKey(await api.post("/keys", values))}
      stayOpen
    >
      <Field name="name" label="What it is for" placeholder="my laptop" required />
      <Field name="expires_in_days" label="Days until it expires" type="number" initial={90} />
    </Form>
  );
}
