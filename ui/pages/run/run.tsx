import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Run } from "../../../controller/api/types.ts";
import { clip, dollars, printable } from "../../../engine/base/text/format.ts";
import { Badge } from "../../../engine/views/components/basics.tsx";
import { RunStats } from "../../../engine/views/components/run_stats.tsx";
import { elapsedSecs } from "../../../engine/journal/clock.ts";
import { buildFlow } from "../../../engine/views/flow/model.ts";
import {
  Empty,
  Facts,
  Failure,
  Loading,
  Page,
  type Params,
  path,
  Section,
  sentence,
  Tabs,
  Time,
  useData,
  useMay,
  useQuery,
  who,
} from "../../kit/mod.ts";
import { useStore } from "../../kit/store.ts";
import { clock } from "../../kit/text.tsx";
import { asText } from "../../parts/params.ts";
import { lookOfRun, nameOfRun, RunLink, shortId } from "../../parts/runs.tsx";
import { Sharing } from "../admin/sharing.tsx";
import { RunActions } from "./actions.tsx";
import { type RunView, useFeed } from "./feed.ts";
import { Log } from "./log.tsx";
import { Expired, RunFiles, TimeAndCost } from "./records.tsx";
import { Research } from "./research.tsx";
import { Tasks } from "./tasks.tsx";
import { Result } from "./result.tsx";
import { RunDecisions } from "../decisions/list.tsx";

const UP: [string, string] = ["/playbook-runs", "Runs"];
const VIEWS: [string, string][] = [
  ["time", "Time and cost"],
  ["log", "Log"],
  ["files", "Files"],
  ["access", "Access"],
];
const FRESH_VIEW = { file: null, at: null, tab: null };

/** `id` may be a launch's key, which ends in its run's id. */
export function RunPage({ id }: Params): VNode {
  const feed = useFeed(id.split(":").at(-1)!);
  const { run, state, refusal } = feed;
  const flow = useMemo(
    () => buildFlow(state, { live: !run?.ended_at, now: Date.now() }),
    [feed.version.value],
  );
  const mayLaunch = useMay("playbook", run?.playbook ?? null)("launch");
  if (refusal || !run || feed.version.value === 0) {
    return <Page title="Run" up={UP}>{refusal ? <Failure error={refusal} /> : <Loading />}</Page>;
  }
  const view = { run, flow, feed, mayLaunch };
  return (
    <Page
      title={`${nameOfRun(run)} ${shortId(run.id)}`}
      up={UP}
      badge={<Badge look={lookOfRun(run)} />}
      about={<About {...view} />}
      actions={<RunActions {...view} />}
    >
      <Remarks {...view} />
      <Result run={run} />
      {run.lane === "playbook" && !run.ended_at && (
        <RunDecisions run={run.id} version={run.status} />
      )}
      {run.evidence_expired ? <Expired run={run} /> : <Evidence {...view} />}
    </Page>
  );
}

function Evidence(view: RunView): VNode {
  const { run, flow, feed } = view;
  const { view: shown } = useQuery();
  const first = run.lane === "playbook" ? "Tasks" : "Research";
  return (
    <>
      {feed.state.start && <Figures {...view} />}
      <Tabs
        param="view"
        tabs={[["", first], ...VIEWS]}
        also={FRESH_VIEW}
      />
      {!shown && (flow.research
        ? <Research {...view} research={flow.research} />
        : flow.graphs[0]
        ? <Tasks {...view} graph={flow.graphs[0]} />
        : <NotStarted run={run} />)}
      {shown === "time" && <TimeAndCost {...view} />}
      {shown === "log" && (
        <Section>
          <Log run={run} live={!run.ended_at} />
        </Section>
      )}
      {shown === "files" && <RunFiles {...view} />}
      {shown === "access" && <Sharing collection="runs" id={run.id} owner={run.owner} />}
    </>
  );
}

/** The time moves on between events. */
function Figures({ flow, feed }: RunView): VNode {
  const now = Math.max(useStore(clock), flow.updated_at);
  const elapsed_secs = flow.outcome === "running"
    ? elapsedSecs(feed.state, now)
    : flow.elapsed_secs;
  return <RunStats flow={{ ...flow, elapsed_secs }} />;
}

function About({ run, flow, feed }: RunView): VNode {
  const { playbook, schedule_id, rerun_of, options } = run;
  const inPod = run.target === "local" ? null : { id: run.id };
  const version = `${run.status} ${run.reason} ${flow.started_at}`;
  const pod = useData("/runs/{id}/pod", inPod, { version }).value?.pod;
  const saved = feed.state.rerun?.reused_usd;
  const params = Object.entries({ ...run.params, ...flow.params })
    .map(([name, value]) => [name, <code key={name}>{printable(clip(asText(value)!, 200))}</code>]);
  const facts = {
    playbook: playbook && <a href={path`/playbooks/${playbook}`}>{playbook}</a>,
    issue: options.issue && <a href={path`/issues/${options.issue}`}>{options.issue}</a>,
    launched: <Time at={run.created_at} />,
    by: run.origin === "webhook"
      ? <a href={path`/webhooks/${schedule_id!}`}>a webhook</a>
      : schedule_id
      ? <a href={path`/schedules/${schedule_id}`}>a schedule</a>
      : who(run.launched_by),
    for: run.owner !== run.launched_by && who(run.owner),
    on: run.target,
    pod: pod && `${pod.namespace}/${pod.name}`,
    model: [options.provider, options.model].filter(Boolean).join(", "),
    [run.lane === "playbook" ? "rerun of" : "continues"]: rerun_of && <RunLink id={rerun_of} />,
    "called by": run.called_by && <RunLink id={run.called_by} />,
    saved: saved ? dollars(saved) : "",
    ending: run.status === "finished" && run.reason !== "completed" && printable(run.reason ?? ""),
  };
  return (
    <>
      <Facts of={facts} />
      {params.length > 0 && <Facts of={Object.fromEntries(params)} />}
    </>
  );
}

function Remarks({ run, feed }: RunView): VNode {
  return (
    <>
      {run.reason && run.status !== "finished" && (
        <p class={`callout ${lookOfRun(run).tone}`}>{sentence(printable(run.reason))}</p>
      )}
      {run.ended_at && feed.state.steering.map((text, at) => (
        <p key={at} class="callout warn">
          It ended before this guidance was delivered: {printable(text)}
        </p>
      ))}
    </>
  );
}

function NotStarted({ run }: { run: Run }): VNode {
  return (
    <Section>
      {run.ended_at
        ? <Empty title="It ended before any task began">Its log may say more.</Empty>
        : <Empty title="Waiting to start">The graph appears here by itself.</Empty>}
    </Section>
  );
}
