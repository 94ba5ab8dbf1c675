import type { VNode } from "preact";
import type { OneShot, Schedule, Trigger, Webhook } from "../../../controller/api/types.ts";
import { dollars, plural, printable } from "../../../engine/base/text/format.ts";
import {
  Action,
  actionsColumn,
  api,
  type Column,
  Empty,
  Page,
  PagedTable,
  path,
  Section,
  Tag,
  useMay,
  ZonedTime,
} from "../../kit/mod.ts";
import { RunLink } from "../../parts/runs.tsx";

export const VERIFIERS = { hmac_sha256: "A signature", path_token: "A token in the address" };

const NONE = <p class="muted">None.</p>;

const TAIL: Column<Trigger>[] = [
  { title: "Note", class: "grow muted", cell: ({ note }) => note && printable(note) },
  { title: "Ceiling", class: "number", cell: ({ launch }) => dollars(launch.max_cost) },
];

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
        <code>{cron}</code> <div class="muted">{timezone}</div>
      </>
    ),
  },
  { title: "State", cell: (schedule) => <ScheduleState schedule={schedule} /> },
  {
    title: "Next",
    class: "tight",
    cell: ({ next_at, timezone }) => <ZonedTime at={next_at} zone={timezone} />,
  },
  ...TAIL,
  actionsColumn((schedule) => <Switch schedule={schedule} class="small" />),
];

const ONE_SHOT_TONES = {
  pending: "live",
  fired: "good",
  canceled: "plain",
  failed: "bad",
} as const;
export const OWN_ZONE: string = Intl.DateTimeFormat().resolvedOptions().timeZone;

const ONE_SHOT_COLUMNS: Column<OneShot>[] = [
  {
    title: "Playbook",
    class: "tight",
    cell: ({ playbook }) => <a class="strong" href={path`/playbooks/${playbook}`}>{playbook}</a>,
  },
  {
    title: "At",
    class: "tight",
    cell: ({ fire_at }) => <ZonedTime at={fire_at} zone={OWN_ZONE} />,
  },
  { title: "State", cell: ({ status }) => <Tag tone={ONE_SHOT_TONES[status]}>{status}</Tag> },
  { title: "Run", cell: ({ run_id }) => run_id && <RunLink id={run_id} /> },
  ...TAIL,
  actionsColumn(({ id, enabled }) => enabled && <Cancel id={id} />),
];

const WEBHOOK_COLUMNS: Column<Webhook>[] = [
  {
    title: "Playbook",
    class: "tight",
    cell: ({ id, playbook }) => <a class="strong" href={path`/webhooks/${id}`}>{playbook}</a>,
  },
  { title: "Proof", class: "tight", cell: ({ rules }) => VERIFIERS[rules.verifier] },
  { title: "State", cell: (webhook) => <ScheduleState schedule={webhook} /> },
  ...TAIL,
  actionsColumn((webhook) => <Switch schedule={webhook} class="small" />),
];

export function SchedulesPage(): VNode {
  return (
    <Page
      title="Schedules"
      about="Launches that start by themselves: again and again, once, or on a call from outside."
      actions={<a class="button primary" href="/schedules/new">New schedule</a>}
    >
      <Schedules />
    </Page>
  );
}

export function Schedules({ playbook }: { playbook?: string }): VNode {
  const create = playbook ? path`/playbooks/${playbook}/schedule` : "/schedules/new";
  const may = useMay("playbook", playbook ?? null);
  const live = { query: { playbook }, every: 5000 };
  return (
    <>
      <Section>
        <PagedTable
          {...live}
          path="/schedules"
          columns={COLUMNS}
          empty={
            <Empty title="No schedules">
              {(!playbook || may("schedule")) && (
                <a href={create}>Run {playbook ?? "a playbook"} on a schedule</a>
              )}
            </Empty>
          }
        />
      </Section>
      <Section title="One-shots">
        <PagedTable
          {...live}
          path="/one-shots"
          param="once"
          columns={ONE_SHOT_COLUMNS}
          empty={NONE}
        />
      </Section>
      <Section title="Webhooks">
        <PagedTable
          {...live}
          path="/webhooks"
          param="hooks"
          columns={WEBHOOK_COLUMNS}
          empty={NONE}
        />
      </Section>
    </>
  );
}

export function ScheduleState({ schedule: { enabled, failures } }: { schedule: Trigger }): VNode {
  const state = enabled ? "enabled" : "disabled";
  if (failures === 0) return <Tag tone={enabled ? "good" : "plain"}>{state}</Tag>;
  return <Tag tone={enabled ? "warn" : "bad"}>{state}, {plural(failures, "failure")}</Tag>;
}

export function Switch(
  { schedule, class: look }: { schedule: Schedule | Webhook; class?: string },
): VNode | null {
  const { id, enabled } = schedule;
  if (!useMay("schedule", id)("update")) return null;
  const flip = () =>
    api.put("cron" in schedule ? "/schedules/{id}" : "/webhooks/{id}", { id, enabled: !enabled });
  return <Action label={enabled ? "Disable" : "Enable"} class={look} run={flip} />;
}

function Cancel({ id }: { id: string }): VNode | null {
  if (!useMay("schedule", id)("update")) return null;
  return <Action label="Cancel" class="small" run={() => api.delete("/one-shots/{id}", { id })} />;
}
