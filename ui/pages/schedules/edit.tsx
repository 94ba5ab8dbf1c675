// Making a schedule, and changing one.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Input, Playbook, PlaybookDetail, Schedule } from "../../../controller/api/types.ts";
import {
  api,
  type Column,
  Confirm,
  Empty,
  Facts,
  Field,
  Form,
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
  useData,
  useMay,
  type Values,
  who,
  withQuery,
  ZonedTime,
} from "../../kit/mod.ts";
import { LaunchFields, launchSettings } from "../../parts/launch_fields.tsx";
import { ScheduleState, Switch } from "./list.tsx";
import { idempotencyKey } from "../../parts/runs.tsx";

type Settings = Omit<Input<"POST /schedules">, "playbook">;
type Emptied = Input<"PUT /schedules/{id}">["reset"];

const UP: [string, string] = ["/schedules", "Schedules"];

const CHOICES: Column<Playbook>[] = [
  {
    title: "Playbook",
    class: "tight",
    cell: ({ id }) => <a class="strong" href={path`/playbooks/${id}/schedule`}>{id}</a>,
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

export function NewSchedulePage({ id }: Params): VNode {
  const [idempotency_key] = useState(idempotencyKey);
  const create = (settings: Settings) =>
    api.post("/schedules", { ...settings, playbook: id, idempotency_key });
  return (
    <Page title={`Schedule ${id}`} up={UP}>
      <ScheduleForm playbook={id} save={create} />
    </Page>
  );
}

export function SchedulePage({ id }: Params): VNode {
  const data = useData("/schedules/{id}", { id });
  const schedule = data.value;
  const may = useMay("schedule", id);
  async function remove(): Promise<void> {
    await api.delete("/schedules/{id}", { id });
    navigate("/schedules");
  }
  const actions = schedule && (
    <>
      {may("delete") && (
        <Confirm label="Remove" title="Remove this schedule?" run={remove}>Its runs stay.</Confirm>
      )}
      {may("update") && <Switch schedule={schedule} />}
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
      <Loaded data={data}>
        {(schedule) => (
          <>
            <Facts
              of={{
                next: <ZonedTime at={schedule.next_at} zone={schedule.timezone} />,
                owner: who(schedule.owner),
                "with the rights of": schedule.created_by,
              }}
            />
            {schedule.note && <p class="callout warn">{sentence(schedule.note)}</p>}
            <ScheduleForm
              playbook={schedule.playbook}
              schedule={schedule}
              key={schedule.version}
              save={(settings, reset) =>
                api.put("/schedules/{id}", { ...settings, id, reset, version: schedule.version })}
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}

interface FormProps {
  playbook: string;
  schedule?: Schedule;
  /** `emptied` names the fields that were left empty. */
  save(settings: Settings, emptied: Emptied): Promise<unknown>;
}

function ScheduleForm({ playbook: id, schedule, save }: FormProps): VNode {
  async function submit(
    playbook: PlaybookDetail,
    values: Values,
    form: HTMLFormElement,
  ): Promise<void> {
    const emptied = [...new FormData(form).keys()].filter((name) =>
      !name.startsWith("params.") && values[name] === undefined
    );
    await save({ ...launchSettings(playbook, values), cron: values.cron }, emptied as Emptied);
    notify("The schedule is saved.");
    navigate("/schedules");
  }
  return (
    <Loaded data={useData("/playbooks/{id}", { id })}>
      {(playbook) => (
        <div class="narrow">
          <Section>
            <Form submit="Save" onSubmit={(values, form) => submit(playbook, values, form)}>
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
                  initial={schedule?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone}
                  hint="such as Europe/Paris"
                />
              </div>
              <LaunchFields playbook={playbook} like={schedule?.launch} />
            </Form>
          </Section>
        </div>
      )}
    </Loaded>
  );
}
