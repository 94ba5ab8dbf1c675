import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type {
  BindingDetail,
  Playbook,
  SecretBinding,
  SecretDetail,
} from "../../../../controller/api/types.ts";
import {
  actionsColumn,
  api,
  type Column,
  Confirm,
  DialogButton,
  Empty,
  Field,
  Form,
  Loaded,
  May,
  nameColumn,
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
import { PROJECTIONS, SCOPES } from "./words.ts";

/** The label and an example of each kind's `projection`. */
const PLACES: Record<string, [string, string]> = {
  env: ["Variable's name", "DEPLOY_TOKEN"],
  file: ["Path", "~/.config/tool/token"],
  destination: ["Destination", "slack"],
  git: ["For URLs starting with", "https://example.com/team/"],
};

const UNBOUND = "A playbook that declares it cannot launch until a secret is bound in its place.";

const TERMS: Column<BindingDetail>[] = [
  {
    title: "As",
    class: "one-line",
    cell: (it) => (
      <>
        <Quiet>{PROJECTIONS[it.projection_kind]}</Quiet> <code>{it.projection}</code>
      </>
    ),
  },
  { title: "For", cell: (binding) => <Reach {...binding} /> },
];

const COLUMNS: Column<BindingDetail>[] = [
  nameColumn("Bound to", (it) => ({
    name: it.scope_id || SCOPES.platform,
    href: it.scope_kind === "playbook" ? path`/playbooks/${it.scope_id}` : undefined,
    tag: <Flaw {...it} />,
    about: it.scope_kind !== "playbook" && it.scope_id && SCOPES[it.scope_kind],
  })),
  ...TERMS,
  actionsColumn((binding) => <BindingActions {...binding} />),
];

const PLAYBOOK_COLUMNS: Column<BindingDetail>[] = [
  nameColumn("Secret", (it) => ({
    name: it.secret_name,
    tag: <Flaw {...it} />,
    about: `of ${who(it.secret_owner)}`,
  })),
  ...TERMS,
  actionsColumn(({ id: binding, scope_id: id, secret_name }) => (
    <Confirm
      label="Unbind"
      class="small danger"
      title={`Unbind ${secret_name} from ${id}?`}
      run={() => api.delete("/playbooks/{id}/bindings/{binding}", { id, binding })}
    >
      {UNBOUND}
    </Confirm>
  )),
];

/** All of them for whoever looks after the playbook, and their own for anyone else. */
export function PlaybookBindings({ id }: { id: string }): VNode {
  return (
    <Section title="Bindings">
      <Loaded data={useData("/playbooks/{id}/bindings", { id })}>
        {({ items }) => (
          <Table
            items={items}
            columns={PLAYBOOK_COLUMNS}
            empty={<Empty title="Nothing that you control is bound to it" />}
          />
        )}
      </Loaded>
    </Section>
  );
}

function Flaw({ rests_on, stale }: BindingDetail): VNode | null {
  if (!rests_on) return <Tag tone="bad">lapsed</Tag>;
  return stale ? <Tag tone="warn">its pack has changed</Tag> : null;
}

function Reach({ only_for, rests_on, created_by }: BindingDetail): VNode {
  if (!rests_on) return <>nobody: the secret's owner no longer allows it</>;
  if (only_for) return <>only launches by {who(only_for)}</>;
  const lender = rests_on === created_by && `while ${who(rests_on)} may bind it`;
  return (
    <>
      every launch <Quiet>{lender}</Quiet>
    </>
  );
}

export function Bindings(secret: SecretDetail): VNode {
  const empty = <Empty title="Not bound">Bind it to a playbook, and its runs get the value.</Empty>;
  return (
    <Section
      title="Bindings"
      actions={
        <May verb="bind" type="secret" id={secret.id}>
          <DialogButton label="Bind" class="small" title={`Bind ${secret.name}`}>
            <BindForm {...secret} />
          </DialogButton>
        </May>
      }
    >
      <Table items={secret.bindings} columns={COLUMNS} empty={empty} />
    </Section>
  );
}

function BindingActions(binding: SecretBinding): VNode | null {
  if (!useMay("secret", binding.secret_id)("bind")) return null;
  const { scope_kind, scope_id, declared_name, projection_kind, projection } = binding;
  const id = binding.secret_id;
  const again = { id, scope_kind, scope_id, declared_name, projection_kind, projection };
  return (
    <>
      {binding.stale && (
        <Confirm
          label="Bind again"
          class="small"
          title={`Give it to the new pack of ${scope_id}?`}
          run={() => api.post("/secrets/{id}/bindings", again)}
        >
          The pack's code has changed since this was bound, and the new code will get the value.
        </Confirm>
      )}
      <Confirm
        label="Unbind"
        class="small danger"
        title={`Unbind it from ${scope_id || "every run"}?`}
        run={() => api.delete("/secrets/{id}/bindings/{binding}", { id, binding: binding.id })}
      >
        {UNBOUND}
      </Confirm>
    </>
  );
}

function BindForm({ id, name }: SecretDetail): VNode {
  const scopes = useMe().admin ? Object.entries(SCOPES) : [];
  const [scope, setScope] = useState("playbook");
  const [kind, setKind] = useState("");
  const playbooks = useAll("/playbooks");
  const [label, example] = PLACES[kind] ?? [];
  return (
    <Loaded data={playbooks}>
      {(all) => (
        <Form
          submit="Bind"
          onSubmit={(values) => api.post("/secrets/{id}/bindings", { ...values, id })}
        >
          {scopes.length > 0 && (
            <Field name="scope_kind" label="Bind it to" options={scopes} onInput={setScope} />
          )}
          {scope === "playbook" && <PlaybookFields playbooks={all} secret={name} />}
          {(scope === "repo" || scope === "domain") && (
            <Field name="scope_id" label="Repository" placeholder="owner/name" required />
          )}
          <div class="fields">
            <Field
              name="projection_kind"
              label="Runs get it as"
              options={[["", "The pack says"], ...Object.entries(PROJECTIONS)]}
              onInput={setKind}
            />
            {kind && <Field key={kind} name="projection" label={label} placeholder={example} />}
          </div>
        </Form>
      )}
    </Loaded>
  );
}

function PlaybookFields({ playbooks, secret }: { playbooks: Playbook[]; secret: string }): VNode {
  const ids = playbooks.map(({ id }) => id);
  const [chosen, setChosen] = useState(ids[0]);
  const needs = useData("/playbooks/{id}/secrets", chosen ? { id: chosen } : null);
  const isPersonal = useMay("playbook", chosen ?? null)("bind") === false;
  const declared = needs.value?.items ?? [];
  const likeliest = declared.find(({ name }) => name === secret) ??
    declared.find(({ state }) => state !== "bound");
  return (
    <div class="fields">
      <Field
        name="scope_id"
        label="Playbook"
        options={ids}
        onInput={setChosen}
        hint={ids.length === 0
          ? "There is no playbook yet."
          : isPersonal && "It will serve only your own launches."}
        required
      />
      {declared.length > 0 && (
        <Field
          key={chosen}
          name="declared_name"
          label="Fills its secret"
          options={[...declared.map(({ name }) => name), ["", "None of them"]]}
          initial={likeliest?.name}
        />
      )}
    </div>
  );
}
