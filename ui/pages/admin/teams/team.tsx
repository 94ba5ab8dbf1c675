import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { TeamDetail } from "../../../../controller/api/types.ts";
import { Meter, Stat } from "../../../../engine/views/components/basics.tsx";
import {
  api,
  Confirm,
  Empty,
  Field,
  FormButton,
  Loaded,
  Loading,
  navigate,
  Page,
  type Params,
  path,
  Section,
  team,
  useData,
  useMay,
  useMe,
} from "../../../kit/mod.ts";
import { AuditTable } from "../audit/table.tsx";
import { Members } from "./members.tsx";
import { dollars } from "../../../../engine/base/text/format.ts";

/** The built-in teams, and what each is for. */
const BUILT_IN = new Map([
  ["platform-administrators", "Its owners are the administrators."],
  ["platform-operators", "Its members look after the issue pipeline."],
]);

const VIEWS = [["playbooks", "Playbooks"], ["playbook-runs", "Runs"], ["secrets", "Secrets"]];

export function TeamPage({ id }: Params): VNode {
  const data = useData("/teams/{id}", { id }, { every: 10_000 });
  return (
    <Page
      title={data.value?.name ?? id}
      up={["/teams", "Teams"]}
      about={BUILT_IN.get(id) ?? <code>team:{id}</code>}
      actions={data.value && <Actions {...data.value} />}
    >
      <Loaded data={data}>
        {(team) => (
          <>
            <Figures {...team} />
            <Members {...team} />
            <Section title="Audit log">
              <AuditTable
                path="/audit"
                query={{ owner: `team:${team.id}`, limit: 10 }}
                empty="Nothing has been recorded yet"
              />
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Figures(team: TeamDetail): VNode {
  const { id, role, spent_today_usd: spent, daily_ceiling_usd: max } = team;
  return (
    <div class="stats">
      <Stat label="Spent today" value={dollars(spent, team.cost_unknown)}>
        {max === null ? "It has no ceiling of its own" : (
          <>
            of {dollars(max)} a day
            <Meter value={spent} max={max} label="Spent today" />
          </>
        )}
      </Stat>
      <Stat label="Your role" value={role ?? "none"}>
        {role && "Act as it in: "}
        {role &&
          VIEWS.map(([view, label]) => (
            <a key={view} class="spaced" href={path`/teams/${id}/${view}`}>{label}</a>
          ))}
      </Stat>
    </div>
  );
}

function Actions({ id, name, daily_ceiling_usd }: TeamDetail): VNode {
  const may = useMay("team", id);
  const remove = () => api.delete("/teams/{id}", { id });
  return (
    <>
      {may("set-ceiling") && (
        <FormButton
          label="Set the ceiling"
          title={`The daily ceiling of ${name}`}
          submit="Save"
          onSubmit={({ usd }) => api.put("/teams/{id}/ceiling", { id, usd })}
        >
          <Field
            name="usd"
            label="Dollars a day"
            type="number"
            initial={daily_ceiling_usd}
            hint="A launch that would go over it waits. Days are UTC. Leave it empty for none."
          />
        </FormButton>
      )}
      {may("update") && (
        <FormButton
          label="Rename"
          submit="Save"
          onSubmit={({ name }) => api.put("/teams/{id}", { id, name })}
        >
          <Field name="name" label="Name" initial={name} required />
        </FormButton>
      )}
      {may("delete") && !BUILT_IN.has(id) && (
        <Confirm
          label="Delete"
          title={`Delete ${name}?`}
          run={remove}
          leaveTo="/teams"
          done="Deleted."
        >
          It must own nothing but ended runs. The id {id} can never be used again.
        </Confirm>
      )}
    </>
  );
}

/** An address to pass around, which opens another page while acting as the team. */
export function TeamView({ id, view }: Params): VNode {
  const isMember = useMe().teams.some((team) => team.id === id);
  useEffect(() => {
    if (!isMember) return;
    team.set(id);
    navigate(path`/${view}` + location.search, { replace: true });
  }, [isMember]);
  if (isMember) return <Loading />;
  return (
    <Page title={id} up={["/teams", "Teams"]}>
      <Empty title="You are not in this team">One of its owners can add you.</Empty>
    </Page>
  );
}
