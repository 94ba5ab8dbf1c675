import type { VNode } from "preact";
import type { Overview, Run } from "../../../controller/api/types.ts";
import { Meter, Stat } from "../../../engine/views/components/basics.tsx";
import { Empty, Loaded, Page, Section, Table, useData, useMay } from "../../kit/mod.ts";
import { Examples } from "../../parts/examples.tsx";
import { RUN_COLUMNS } from "../../parts/runs.tsx";
import { NeedsPerson } from "../admin/pipeline/needs_person.tsx";
import { Spend } from "./spend.tsx";
import { dollars } from "../../../engine/base/text/format.ts";

/** These need only Git and a shell. */
const FIRST_EXAMPLES = ["playbook", "route", "counter"];

export function HomePage(): VNode {
  const overview = useData("/overview", {}, { every: 2000 });
  return (
    <Page title="Home" actions={<a class="button" href="/playbooks">Launch a playbook</a>}>
      <Loaded data={overview}>{(overview) => <Home overview={overview} />}</Loaded>
    </Page>
  );
}

function Home({ overview }: { overview: Overview }): VNode {
  const { active, recent, today } = overview;
  const waiting = active.filter(needsPerson);
  const isNew = active.length + recent.length === 0;
  return (
    <>
      <Figures overview={overview} />
      {waiting.length > 0 && (
        <Section title="Needs a person">
          <Table items={waiting} columns={RUN_COLUMNS} empty={null} />
        </Section>
      )}
      <NeedsPerson />
      {isNew ? <FirstSteps /> : (
        <Section title="Running">
          <Table
            items={active.filter((run) => !needsPerson(run))}
            columns={RUN_COLUMNS}
            empty={<p class="muted">Nothing {waiting.length > 0 && "else "}is running.</p>}
          />
        </Section>
      )}
      {recent.length > 0 && (
        <Section title="Recently ended" actions={<a href="/playbook-runs">All runs</a>}>
          <Table items={recent} columns={RUN_COLUMNS} empty={null} />
        </Section>
      )}
      <Spend version={today.booked_usd} />
    </>
  );
}

function FirstSteps(): VNode | null {
  const mayRegister = useMay("playbook")("create");
  if (mayRegister === undefined) return null;
  if (!mayRegister) {
    return (
      <Section>
        <Empty title="No runs yet">
          <p>
            Launch one of the{" "}
            <a href="/playbooks">playbooks</a>, or ask an administrator to add one.
          </p>
        </Empty>
      </Section>
    );
  }
  return (
    <Section title="Try an example">
      <p class="muted">
        Nothing has run here yet. These need no model and cost nothing. To run your own work,{" "}
        <a href="/register">register a pack</a>.
      </p>
      <Examples only={FIRST_EXAMPLES} />
    </Section>
  );
}

function Figures({ overview }: { overview: Overview }): VNode {
  const { today, queued, max_concurrent_runs, playbooks } = overview;
  const spent = today.booked_usd + today.live_usd;
  const reserved = today.reserved_usd - today.live_usd;
  return (
    <div class="stats">
      <Stat label="Spent today" value={dollars(spent, today.cost_unknown)}>
        of {dollars(today.ceiling_usd)}
        {reserved > 0 && `, and live runs may spend ${dollars(reserved)} more`}
        <Meter value={spent} max={today.ceiling_usd || 1} label="Daily ceiling" />
      </Stat>
      <Stat label="Running" value={String(today.running)}>
        of {max_concurrent_runs} at once{queued > 0 && `, ${queued} queued`}
      </Stat>
      <Stat label="Playbooks" value={String(playbooks)}>registered</Stat>
    </div>
  );
}

function needsPerson({ progress, cancelled_at }: Run): boolean {
  return progress?.needs !== undefined && !cancelled_at;
}
