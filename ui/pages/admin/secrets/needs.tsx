// The secrets that one playbook declares, each with a short way to fill it.

import type { VNode } from "preact";
import type { Playbook, SecretNeed } from "../../../../controller/api/types.ts";
import {
  actionsColumn,
  api,
  type Column,
  DialogButton,
  Empty,
  Field,
  Form,
  Loaded,
  path,
  Quiet,
  Section,
  Table,
  Tag,
  useAll,
  useData,
  useMay,
  useMe,
  who,
} from "../../../kit/mod.ts";
import { NewSecretForm } from "./forms.tsx";
import { maintains } from "../parts/principals.tsx";

const TONES = { bound: "good", unbound: "bad", lapsed: "bad", stale: "warn" } as const;

export function PlaybookNeeds({ playbook }: { playbook: string }): VNode {
  const needs = useData("/playbooks/{id}/secrets", { id: playbook });
  const may = useMay("playbook", playbook);
  const { value: detail } = useData("/playbooks/{id}", { id: playbook });
  const columns: Column<SecretNeed>[] = [
    { title: "Declared", class: "grow", cell: ({ name }) => <code>{name}</code> },
    { title: "State", cell: (need) => <State {...need} /> },
    actionsColumn(({ name, state }) =>
      state !== "bound" && detail && may("launch") &&
      <Ways key={name} name={name} playbook={detail} forAll={may("bind") === true} />
    ),
  ];
  return (
    <Section
      title={`What ${playbook} needs`}
      actions={may("launch") && (
        <a class="button small" href={path`/playbooks/${playbook}/launch`}>Launch it</a>
      )}
    >
      <Loaded data={needs}>
        {({ items }) => (
          <Table items={items} columns={columns} empty={<Empty title="It declares no secrets" />} />
        )}
      </Loaded>
    </Section>
  );
}

function State({ state, only_for }: SecretNeed): VNode {
  const whose = only_for === useMe().actor ? "your own" : `${who(only_for ?? "")}'s`;
  return (
    <>
      <Tag tone={TONES[state]}>{state}</Tag> {only_for && <Quiet>only for {whose} launches</Quiet>}
    </>
  );
}

interface WaysProps {
  name: string;
  playbook: Playbook;
  /** The person looks after the playbook, so their binding serves every launch. */
  forAll: boolean;
}

/** What is stored for every launch belongs with the playbook, so that it outlasts whoever typed it. */
function Ways({ name, playbook, forAll }: WaysProps): VNode {
  const me = useMe();
  const secrets = useAll("/secrets").value ?? [];
  const keeper = forAll ? playbook.owner : me.principal;
  const owner = maintains(me, keeper) ? keeper : me.principal;
  const bind = (id: string) =>
    api.post("/secrets/{id}/bindings", { id, scope_id: playbook.id, declared_name: name });
  const reach = (
    <p class="callout">
      {forAll
        ? `It will serve every launch of ${playbook.id}, whose code can read it.`
        : "It will serve only your own launches."}
    </p>
  );
  const options = secrets.map((it) => [it.id, `${it.name} (${who(it.owner)})`] as const);
  return (
    <>
      {secrets.length > 0 && (
        <DialogButton label="Use a stored secret" class="small" title={`Bind ${name}`}>
          {reach}
          <Form
            submit="Bind"
            onSubmit={({ id }) =>
              bind(id)}
          >
            <Field
              name="id"
              label="Secret"
              options={[["", "Choose one"], ...options]}
              initial={secrets.find((it) =>
                it.name === name && it.owner === keeper
              )?.id}
              required
            />
          </Form>
        </DialogButton>
      )}
      <DialogButton label="Store and bind" class="small">
        {reach}
        <NewSecretForm name={name} owner={owner} onCreated={({ id }) => bind(id)} />
      </DialogButton>
    </>
  );
}
