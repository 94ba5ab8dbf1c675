// The providers that work gets when its launch names none.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { DispatchDefault } from "../../../../controller/api/types.ts";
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
  nameColumn,
  path,
  Quiet,
  Section,
  Table,
  useData,
  useMay,
  type Values,
} from "../../../kit/mod.ts";

const DEFAULTS = "/config/dispatch-defaults";

/** By workload class and role. */
const USES = {
  "playbook agent": "Playbooks' agents",
  "playbook decision": "Playbooks' decisions",
  "autoresearch agent": "Research agents",
};

const defaultUse = (it: DispatchDefault) => `${it.workload_class} ${it.role}` as keyof typeof USES;

const COLUMNS: Column<DispatchDefault>[] = [
  nameColumn("For", (it) => ({
    name: USES[defaultUse(it)],
    about: it.scope_ref || "Everywhere",
  })),
  {
    title: "Provider",
    class: "one-line",
    cell: (it) => <Choice id={it.provider} model={it.model} />,
  },
  {
    title: "Fallback",
    class: "one-line",
    cell: (it) => <Choice id={it.fallback_provider} model={it.fallback_model} />,
  },
];

export function Defaults(): VNode {
  const maySet = useMay("platform")("update");
  const data = useData("/config/providers");
  const enabled = data.value?.providers.map(({ id }) => id) ?? [];
  const actions: Column<DispatchDefault> = actionsColumn((it) => (
    <DefaultActions before={it} enabled={enabled} />
  ));
  const empty = (
    <Empty title="No defaults">A launch that names no provider gets what its pack says.</Empty>
  );
  return (
    <Section
      title="Defaults"
      actions={maySet && enabled.length > 0 && (
        <DialogButton label="Set a default" class="small">
          <DefaultForm enabled={enabled} />
        </DialogButton>
      )}
    >
      <Loaded data={data}>
        {({ defaults }) => (
          <Table
            items={defaults}
            columns={maySet ? [...COLUMNS, actions] : COLUMNS}
            empty={empty}
          />
        )}
      </Loaded>
    </Section>
  );
}

function Choice({ id, model }: { id: string | null; model: string | null }): VNode {
  if (!id) return <Quiet />;
  return (
    <>
      <a href={path`/providers/${id}`}>{id}</a> {model && <code>{model}</code>}
    </>
  );
}

function DefaultActions({ before, enabled }: Required<FormProps>): VNode {
  const { scope_kind, scope_ref, workload_class, role } = before;
  const title = `${USES[defaultUse(before)]} ${scope_ref ? `in ${scope_ref}` : "everywhere"}`;
  return (
    <>
      <DialogButton label="Change" class="small" title={title}>
        <DefaultForm before={before} enabled={enabled} />
      </DialogButton>
      <Confirm
        label="Clear"
        class="small danger"
        title="Clear this default?"
        run={() => api.delete(DEFAULTS, { scope_kind, scope_ref, workload_class, role })}
      >
        {title} will get {scope_ref ? "the platform's default, or else" : ""} what their pack says.
      </Confirm>
    </>
  );
}

interface FormProps {
  /** The ids of the providers on offer. */
  enabled: string[];
  before?: DispatchDefault;
}

function DefaultForm({ enabled, before }: FormProps): VNode {
  const [fallback, setFallback] = useState(before?.fallback_provider);
  const present = [before?.provider, before?.fallback_provider].filter(Boolean) as string[];
  const ids = [...new Set([...enabled, ...present])];

  function save(
    { use = defaultUse(before!), scope_ref = before?.scope_ref, provider, ...choice }: Values,
  ) {
    const [workload_class, role] = use.split(" ");
    const scope = { scope_kind: scope_ref ? "domain" : "platform", scope_ref } as const;
    const replace = before !== undefined;
    return api.put(DEFAULTS, { ...scope, workload_class, role, provider, ...choice, replace });
  }
  return (
    <Form submit="Save" onSubmit={save}>
      {!before && (
        <div class="fields">
          <Field name="use" label="For" options={Object.entries(USES)} />
          <Field
            name="scope_ref"
            label="Only in"
            placeholder="everywhere"
            hint="A playbook's id, or owner/repository."
          />
        </div>
      )}
      <div class="fields">
        <Field name="provider" label="Provider" options={ids} initial={before?.provider} />
        <Field name="model" label="Model" placeholder="its default" initial={before?.model} />
      </div>
      <div class="fields">
        <Field
          name="fallback_provider"
          label="Fallback"
          options={[["", "None"], ...ids]}
          initial={fallback}
          onInput={setFallback}
          hint="Serves while the provider is disabled, or does not suit the pack's harness."
        />
        {fallback && (
          <Field
            name="fallback_model"
            label="Fallback's model"
            placeholder="its default"
            initial={before?.fallback_model}
          />
        )}
      </div>
    </Form>
  );
}
