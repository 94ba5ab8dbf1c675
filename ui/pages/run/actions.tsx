// Cancelling a run, and running it again.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Run } from "../../../controller/api/types.ts";
import { formatDuration } from "../../../dsl/duration.ts";
import { own } from "../../../dsl/json.ts";
import { dollars, plural, printable } from "../../../engine/base/text/format.ts";
import {
  api,
  Confirm,
  DialogButton,
  Field,
  Form,
  Loaded,
  May,
  navigate,
  path,
  useData,
  type Values,
  withQuery,
} from "../../kit/mod.ts";
import { ParamFields } from "../../parts/param_fields.tsx";
import { declaredParams, launchParams } from "../../parts/params.ts";
import { idempotencyKey } from "../../parts/runs.tsx";
import type { RunView } from "./feed.ts";

export function RunActions({ run, mayLaunch }: RunView): VNode | null {
  const { id, playbook } = run;
  if (!run.ended_at) {
    const cancel = () => api.post("/playbook-runs/{key}/cancel", { key: id });
    return run.cancelled_at ? null : (
      <May verb="cancel" type="run" id={id}>
        <Confirm label="Cancel run" title="Cancel this run?" run={cancel}>
          Its running tasks are stopped. What it has done and spent so far stays on record.
        </Confirm>
      </May>
    );
  }
  if (!playbook || !mayLaunch) return null;
  return (
    <>
      {run.status !== "finished" && <Rerun run={run} />}
      {run.lane !== "playbook" && run.started_at && <Continue run={run} />}
      <a class="button" href={withQuery(path`/playbooks/${playbook}/launch`, { like: id })}>
        Launch again
      </a>
    </>
  );
}

function Continue({ run }: { run: Run }): VNode | null {
  const result = useData("/runs/{id}/result", { id: run.id }).value;
  if (!result || result.unstored) return null;
  return (
    <DialogButton label="Continue" class="primary" title="Continue this loop">
      <ContinueForm run={run} />
    </DialogButton>
  );
}

function ContinueForm({ run }: { run: Run }): VNode {
  const [idempotency_key] = useState(idempotencyKey);
  async function carryOn(values: Values): Promise<void> {
    const { id } = await api.post("/runs/{id}/continue", {
      ...values,
      id: run.id,
      idempotency_key,
    });
    navigate(path`/runs/${id}`);
  }
  return (
    <Form submit="Continue" onSubmit={carryOn}>
      <p>A new run judges what this one kept, with no turn to pay for, and goes on from there.</p>
      <Field name="iterations" label="Iterations" type="number" initial={run.options.iterations} />
      <Ceilings run={run} />
    </Form>
  );
}

function Ceilings({ run }: { run: Run }): VNode {
  return (
    <div class="fields">
      <Field name="max_cost" label="Cost ceiling" type="number" initial={run.max_cost} />
      <Field name="max_time" label="Time ceiling" initial={formatDuration(run.max_secs)} />
    </div>
  );
}

/** Without `from`, only what did not pass runs again. */
export function Rerun({ run, from }: { run: Run; from?: string }): VNode | null {
  const isPossible = run.ended_at && run.started_at && run.playbook && run.lane === "playbook";
  // The controller refuses a preview for whatever it would refuse the rerun.
  const preview = useData("/runs/{id}/rerun", isPossible ? { id: run.id } : null);
  if (!preview.value) return null;
  return (
    <DialogButton
      label={from ? "Rerun from here" : "Rerun what did not pass"}
      title={from && `Rerun from ${printable(from)}`}
      class={from ? "small" : "primary"}
    >
      <RerunForm run={run} from={from ? [from] : []} />
    </DialogButton>
  );
}

function RerunForm({ run, from }: { run: Run; from: string[] }): VNode {
  // In a query a lone value is split at its commas, and a task's name may have some.
  const preview = useData("/runs/{id}/rerun", { id: run.id, from: [...from, ...from] });
  const [idempotency_key] = useState(idempotencyKey);
  const playbook = useData("/playbooks/{id}", { id: run.playbook! }).value;
  const params = playbook ? declaredParams(playbook.schema) : [];
  // What is left out is inherited.
  const inherited = params.map((it) => ({
    ...it,
    default: own(run.params, it.name) ?? it.default,
  }));
  async function rerun(values: Values): Promise<void> {
    const { id } = await api.post("/runs/{id}/rerun", {
      ...values,
      params: launchParams(inherited, values.params),
      id: run.id,
      from,
      idempotency_key,
    });
    navigate(path`/runs/${id}`);
  }
  return (
    <Loaded data={preview}>
      {({ reused, rerun: again, reused_usd }) => (
        <Form submit="Rerun" onSubmit={rerun}>
          <p class="callout good">
            Reuses {plural(reused.length, "result")}, which saves{" "}
            {dollars(reused_usd, reused.some((it) => it.cost_unknown))}.
          </p>
          <Steps title="Runs again" rows={again.map(({ task, reason }) => [task, reason])} />
          <Steps
            title="Reused"
            rows={reused.map((it) => [it.task, dollars(it.cost_usd, it.cost_unknown)])}
          />
          {params.length > 0 && (
            <p class="muted">With other parameters, the tasks that read them run again too.</p>
          )}
          {playbook && <ParamFields playbook={playbook} like={run.params} />}
          <Ceilings run={run} />
        </Form>
      )}
    </Loaded>
  );
}

function Steps({ title, rows }: { title: string; rows: [string, string][] }): VNode | null {
  if (rows.length === 0) return null;
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      <ul class="pairs" tabIndex={0}>
        {rows.map(([task, about]) => (
          <li key={task}>
            <span class="strong">{printable(task)}</span>
            <span class="muted">{printable(about)}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}
