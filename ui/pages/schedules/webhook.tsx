// Making a webhook, changing one, and seeing what it was sent.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Delivery, ShownWebhook, Webhook } from "../../../controller/api/types.ts";
import { own } from "../../../dsl/json.ts";
import { printable } from "../../../engine/base/text/format.ts";
import { TextBlock } from "../../../engine/views/components/basics.tsx";
import {
  actionsColumn,
  api,
  type Column,
  Confirm,
  DialogButton,
  Empty,
  Facts,
  Field,
  Loaded,
  navigate,
  notify,
  Page,
  PagedTable,
  type Params,
  path,
  Section,
  sentence,
  Tag,
  Time,
  useData,
  useMay,
  type Values,
  who,
} from "../../kit/mod.ts";
import { declaredParams } from "../../parts/params.ts";
import { RunLink } from "../../parts/runs.tsx";
import { Copyable } from "../admin/parts/copy.tsx";
import { TriggerForm, UP } from "./form.tsx";
import { ScheduleState, Switch, VERIFIERS } from "./list.tsx";

const TONES = { queued: "live", launched: "good", failed: "bad", throttled: "warn" } as const;

export function NewWebhook(made: { playbook: string; idempotency_key: string }): VNode {
  const [webhook, setWebhook] = useState<ShownWebhook>();
  const create = (values: Values & Webhook["launch"]) =>
    api.post("/webhooks", { ...values, ...made, verifier: values.verifier }).then(setWebhook);
  if (!webhook) return <WebhookForm playbook={made.playbook} save={create} />;
  return <Secret webhook={webhook} done={() => navigate(path`/webhooks/${webhook.id}`)} />;
}

export function WebhookPage({ id }: Params): VNode {
  const data = useData("/webhooks/{id}", { id });
  // The form keeps what it started from, so that someone else's edit is a conflict.
  const webhook = useData("/webhooks/{id}", { id }, { every: 5000 }).value;
  const [renewed, setRenewed] = useState<ShownWebhook>();
  const may = useMay("schedule", id);
  const remove = () => api.delete("/webhooks/{id}", { id }).then(() => navigate(UP[0]));
  const renew = () => api.post("/webhooks/{id}/secret", { id }).then(setRenewed);
  const actions = webhook && (
    <>
      {may("delete") && (
        <Confirm label="Remove" title="Remove this webhook?" run={remove}>Its runs stay.</Confirm>
      )}
      {may("update") && (
        <Confirm label="New secret" class="" title="Replace its secret?" run={renew}>
          Its sender is refused until it has the new one.
        </Confirm>
      )}
      <Switch schedule={webhook} />
    </>
  );
  return (
    <Page
      title={webhook ? `Webhook of ${webhook.playbook}` : "Webhook"}
      up={UP}
      badge={webhook && <ScheduleState schedule={webhook} />}
      actions={actions}
    >
      {renewed && <Secret webhook={renewed} done={() => setRenewed(undefined)} />}
      {webhook?.note && <p class="callout warn">{sentence(printable(webhook.note))}</p>}
      <Loaded data={data}>
        {(stored) => (
          <>
            <Facts
              of={{
                address: (
                  <code>{stored.url}{stored.rules.verifier === "path_token" && "/TOKEN"}</code>
                ),
                owner: who(stored.owner),
                "with the rights of": stored.created_by,
              }}
            />
            <Deliveries id={id} />
            {may("update") && (
              <WebhookForm
                key={stored.version}
                playbook={stored.playbook}
                stored={stored}
                save={async (values, reset) => {
                  const emptied = { filter: "", dedupe: "", derive: {}, reset };
                  await api.put("/webhooks/{id}", {
                    ...emptied,
                    ...values,
                    id,
                    version: stored.version,
                  });
                  notify("The webhook is saved.");
                }}
              />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Secret(
  { webhook: { url, secret, rules }, done }: { webhook: ShownWebhook; done(): void },
): VNode {
  return (
    <Section title="For the sender" actions={<button type="button" onClick={done}>Done</button>}>
      <p class="callout warn">Copy it now: it is not shown again.</p>
      <h3>Address</h3>
      <Copyable label="Address" text={url} />
      {rules.verifier === "hmac_sha256" && (
        <>
          <h3>Secret</h3>
          <Copyable label="Secret" text={secret!} />
        </>
      )}
    </Section>
  );
}

function Deliveries({ id }: { id: string }): VNode {
  const columns: Column<Delivery>[] = [
    { title: "Received", cell: ({ received_at }) => <Time at={received_at} /> },
    { title: "Outcome", cell: ({ status }) => <Tag tone={own(TONES, status)}>{status}</Tag> },
    { title: "Run", cell: ({ run_id }) => run_id && <RunLink id={run_id} /> },
    { title: "Note", class: "grow muted", cell: ({ note }) => note && printable(note) },
    actionsColumn((delivery) => (
      <DialogButton label="Body" class="small" wide>
        <Body id={id} delivery={delivery.id} />
      </DialogButton>
    )),
  ];
  return (
    <Section title="Deliveries">
      <PagedTable
        path="/webhooks/{id}/deliveries"
        query={{ id }}
        every={3000}
        columns={columns}
        empty={<Empty title="Nothing has been delivered">What is refused is not listed.</Empty>}
      />
    </Section>
  );
}

function Body(input: { id: string; delivery: number }): VNode {
  return (
    <Loaded data={useData("/webhooks/{id}/deliveries/{delivery}", input)}>
      {({ body }) => <TextBlock text={body} />}
    </Loaded>
  );
}

type FormProps = Pick<Parameters<typeof TriggerForm>[0], "playbook" | "save"> & {
  stored?: Webhook;
};

function WebhookForm({ stored, ...form }: FormProps): VNode {
  const presets = useData("/webhooks/presets", stored ? null : {}).value?.items ?? [];
  const [preset, setPreset] = useState("");
  const [derive, setDerive] = useState(stored?.rules.derive ?? {});
  const rules: Partial<Webhook["rules"]> = stored?.rules ??
    presets.find(({ name }) => name === preset) ?? {};
  const derived = Object.keys(derive).filter((name) => derive[name].trim());
  return (
    <TriggerForm
      {...form}
      stored={stored}
      derived={derived}
      save={({ preset: _, ...values }, emptied) => form.save(values, emptied)}
    >
      {({ schema }) => (
        <>
          {!stored && (
            <Field
              name="preset"
              label="Start from"
              options={[["", "Nothing"], ...presets.map(({ name }) => name)]}
              onInput={setPreset}
            />
          )}
          <div class="form" key={preset}>
            <div class="fields">
              {!stored && (
                <Field name="verifier" label="Proof" options={Object.entries(VERIFIERS)} />
              )}
              <Field
                name="header"
                label="Signature header"
                initial={rules.header}
                placeholder="x-hub-signature-256"
              />
            </div>
            <Field
              name="filter"
              label="Launch only if"
              initial={rules.filter}
              hint="CEL over body, headers, delivery and received_at"
            />
            <Field
              name="dedupe"
              label="Once for each"
              initial={rules.dedupe}
              placeholder="body.id"
            />
          </div>
          {declaredParams(schema).map(({ name }) => (
            <Field
              key={name}
              name={`derive.${name}`}
              label={`${name}, from the delivery`}
              initial={own(derive, name)}
              hint="CEL; leave it empty to give a value below"
              onInput={(text) => setDerive({ ...derive, [name]: text })}
            />
          ))}
          <div class="fields">
            <Field
              name="max_launches_per_hour"
              label="Launches an hour"
              type="number"
              initial={rules.max_launches_per_hour ?? 10}
              required
            />
            <Field
              name="retention_days"
              label="Days to keep deliveries"
              type="number"
              initial={rules.retention_days ?? 14}
              required
            />
          </div>
        </>
      )}
    </TriggerForm>
  );
}
