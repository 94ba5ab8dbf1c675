// The secrets that one playbook declares, each with a short way to fill it.

import type { VNode } from "preact";
import type { SecretNeed } from "../../../../controller/api/types.ts";
import {
  api,
  type Column,
  DialogButton,
  Empty,
  Field,
  Form,
  Loaded,
  path,
  Section,
  Table,
  Tag,
  useData,
  who,
} from "../../../kit/mod.ts";
import { useAll } from "../parts/lists.ts";
import { NewSecretForm } from "./forms.tsx";

const TONES = { bound: "good", unbound: "bad", stale: "warn" } as const;

export function PlaybookNeeds({ playbook }: { playbook: string }): VNode {
  const needs = useData("/playbooks/{id}/secrets", { id: playbook });
  const secrets = useAll("/secrets").value ?? [];
  const bind = (id: string, declared_name: string) =>
    api.post("/secrets/{id}/bindings", { id, scope_id: playbook, declared_name });

  const ways = ({ name }: SecretNeed) => (
    <>
      {secrets.length > 0 && (
        <DialogButton label="Use a stored secret" class="small" title={`Bind ${name}`}>
          <Form
            submit="Bind"
            onSubmit={({ id }) =>
              bind(id, name)}
          >
            <Field
              name="id"
              label="Secret"
              options={secrets.map((it) =>
                [it.id, `${it.name} (${who(it.owner)})`] as const
              )}
              initial={secrets.find((secret) => secret.name === name)?.id}
            />
          </Form>
        </DialogButton>
      )}
      <DialogButton label="Store and bind" class="small">
        <NewSecretForm name={name} onCreated={({ id }) => bind(id, name)} />
      </DialogButton>
    </>
  );
  const columns: Column<SecretNeed>[] = [
    { title: "Declared", class: "grow", cell: ({ name }) => <code>{name}</code> },
    { title: "State", cell: ({ state }) => <Tag tone={TONES[state]}>{state}</Tag> },
    { title: "", class: "actions", cell: (need) => need.state !== "bound" && ways(need) },
  ];
  return (
    <Section
      title={`What ${playbook} needs`}
      actions={<a class="button small" href={path`/playbooks/${playbook}/launch`}>Launch it</a>}
    >
      <Loaded data={needs}>
        {({ items }) => (
          <Table items={items} columns={columns} empty={<Empty title="It declares no secrets" />} />
        )}
      </Loaded>
    </Section>
  );
}
