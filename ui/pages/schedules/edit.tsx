// Making a schedule, and changing one.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Playbook, Schedule } from "../../../controller/api/types.ts";
import {
  api,
  type Column,
  Confirm,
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
  Prose,
  Section,
  sentence,
  Tabs,
  useData,
  useMay,
  useQuery,
  who,
  withQuery,
  ZonedTime,
} from "../../kit/mod.ts";
import { TriggerForm, UP } from "./form.tsx";
import { OWN_ZONE, ScheduleState, Switch } from "./list.tsx";
import { NewWebhook } from "./webhook.tsx";
import { idempotencyKey } from "../../parts/runs.tsx";

const KINDS: [string, string][] = [["", "Again and again"], ["once", "Once"], [
  "webhook",
  "On a webhook",
]];

const CHOICES: Column<Playbook>[] = [
  {
    title: "Playbook",
    class: "tight",
    cell: ({ id }) => <Choice id={id} />,
  },
  { title: "About", class: "grow muted", cell: ({ description }) => <Prose text={description} /> },
];

export function ChoosePlaybookPage(): VNode {
  const none = (
    <Empty title="There is no playbook to schedule">
      <a href="/playbooks">See the playbooks</a>
    </Empty>
  );
  return (
    <Page title="New schedule" up={UP} about="Choose the playbook to run.">
      <Section>
        <PagedTable path="/playbooks" columns={CHOICES} empty={none} />
      </Section>
    </Page>
  );
}

function Choice({ id }: { id: string }): VNode {
  return useMay("playbook", id)("schedule")
    ? <a class="strong" href={path`/playbooks/${id}/schedule`}>{id}</a>
    : <span class="strong muted">{id}</span>;
}

export function NewSchedulePage({ id: playbook }: Params): VNode {
  const [idempotency_key] = useState(idempotencyKey);
  const { kind } = useQuery();
  const made = { playbook, idempotency_key };
  return (
    <Page title={`Schedule ${playbook}`} up={UP}>
      <Tabs param="kind" tabs={KINDS} />
      {kind === "webhook" ? <NewWebhook {...made} /> : kind === "once"
        ? (
          <TriggerForm
            playbook={playbook}
            save={({ fire_at, ...values }) =>
              api.post("/one-shots", {
                ...values,
                ...made,
                fire_at: new Date(fire_at).toISOString(),
              })
                .then(saved)}
          >
            {() => (
              <Field name="fire_at" label="At" type="datetime-local" required hint={OWN_ZONE} />
            )}
          </TriggerForm>
        )
        : (
          <TriggerForm
            playbook={playbook}
            save={(values) =>
              api.post("/schedules", { ...values, ...made, cron: values.cron }).then(saved)}
          >
            {() => <Timing />}
          </TriggerForm>
        )}
    </Page>
  );
}

function saved(): void {
  notify("The schedule is saved.");
  navigate("/schedules");
}

export function SchedulePage({ id }: Params): VNode {
  const data = useData("/schedules/{id}", { id });
  // The form keeps what it started from, so that someone else's edit is a conflict.
  const schedule = useData("/schedules/{id}", { id }, { every: 5000 }).value;
  const may = useMay("schedule", id);
  const remove = () => api.delete("/schedules/{id}", { id });
  const actions = schedule && (
    <>
      {may("delete") && (
        <Confirm label="Remove" title="Remove this schedule?" run={remove} leaveTo="/schedules">
          Its runs stay.
        </Confirm>
      )}
      <Switch schedule={schedule} />
      <a class="button" href={withQuery("/playbook-runs", { schedule: id })}>Its runs</a>
    </>
  );
  return (
    <Page
      title={schedule ? `Schedule of ${schedule.playbook}` : "Schedule"}
      up={UP}
      badge={schedule && <ScheduleState schedule={schedule} />}
      actions={actions}
    >
      {schedule && (
        <Facts
          of={{
            when: <code>{schedule.cron}</code>,
            next: <ZonedTime at={schedule.next_at} zone={schedule.timezone} />,
            owner: who(schedule.owner),
            "with the rights of": schedule.created_by,
          }}
        />
      )}
      {schedule?.note && <p class="callout warn">{sentence(schedule.note)}</p>}
      <Loaded data={data}>
        {(stored) =>
          may("update") && (
            <TriggerForm
              key={stored.version}
              playbook={stored.playbook}
              stored={stored}
              save={(values, reset) =>
                api.put("/schedules/{id}", { ...values, id, reset, version: stored.version })
                  .then(saved)}
            >
              {() => <Timing schedule={stored} />}
            </TriggerForm>
          )}
      </Loaded>
    </Page>
  );
}

function Timing({ schedule }: { schedule?: Schedule }): VNode {
  return (
    <div class="fields">
      <Field
        name="cron"
        label="Cron"
        required
        initial={schedule?.cron ?? "0 9 * * 1-5"}
        hint="minute, hour, day, month, weekday"
      />
      <Field
        name="timezone"
        label="Time zone"
        required
        initial={schedule?.timezone ?? OWN_ZONE}
        hint="such as Europe/Paris"
      />
    </div>
  );
}
