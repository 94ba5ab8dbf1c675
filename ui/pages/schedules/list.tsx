import type { VNode } from "preact";
import type { Schedule } from "../../../controller/api/types.ts";
import { dollars, plural } from "../../../engine/base/text/format.ts";
import { printable } from "../../../engine/base/text/terminal.ts";
import {
  Action,
  api,
  type Column,
  Empty,
  Page,
  PagedTable,
  path,
  Section,
  Tag,
  ZonedTime,
} from "../../kit/mod.ts";

const COLUMNS: Column<Schedule>[] = [
  {
    title: "Playbook",
    class: "tight",
    cell: ({ id, playbook }) => <a class="strong" href={path`/schedules/${id}`}>{playbook}</a>,
  },
  {
    title: "When",
    class: "tight",
    cell: ({ cron, timezone }) => (
      <>
        <code>{cron}</code> <span class="muted">{timezone}</span>
      </>
    ),
  },
  { title: "State", cell: (schedule) => <ScheduleState schedule={schedule} /> },
  { title: "Next", cell: ({ next_at, timezone }) => <ZonedTime at={next_at} zone={timezone} /> },
  { title: "Note", class: "grow muted", cell: ({ note }) => note && printable(note) },
  { title: "Ceiling", class: "number", cell: ({ launch }) => dollars(launch.max_cost) },
  { title: "", class: "actions", cell: (schedule) => <Switch schedule={schedule} class="small" /> },
];

export function SchedulesPage(): VNode {
  return (
    <Page
      title="Schedules"
      about="Launches that repeat by themselves."
      actions={<a class="button primary" href="/schedules/new">New schedule</a>}
    >
      <Schedules />
    </Page>
  );
}

export function Schedules({ playbook }: { playbook?: string }): VNode {
  const create = playbook ? path`/playbooks/${playbook}/schedule` : "/schedules/new";
  return (
    <Section>
      <PagedTable
        path="/schedules"
        query={{ playbook }}
        every={10_000}
        columns={COLUMNS}
        empty={
          <Empty title="No schedules">
            <a href={create}>Run {playbook ?? "a playbook"} on a schedule</a>
          </Empty>
        }
      />
    </Section>
  );
}

export function ScheduleState({ schedule: { enabled, failures } }: { schedule: Schedule }): VNode {
  const state = enabled ? "enabled" : "disabled";
  if (failures === 0) return <Tag tone={enabled ? "good" : "plain"}>{state}</Tag>;
  return <Tag tone={enabled ? "warn" : "bad"}>{state}, {plural(failures, "failure")}</Tag>;
}

export function Switch(
  { schedule: { id, enabled }, class: look }: { schedule: Schedule; class?: string },
): VNode {
  const flip = () => api.put("/schedules/{id}", { id, enabled: !enabled });
  return <Action label={enabled ? "Disable" : "Enable"} class={look} run={flip} />;
}
