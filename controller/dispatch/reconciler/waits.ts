// A run that waits has no process, slot or reservation. This queues it again when its wait is
// over, tells people of new gates, and ends the runs whose caller has gone.

import { messageOf } from "../../../dsl/errors.ts";
import { fetchWithRetry, jsonPost } from "../../../engine/base/http/retry.ts";
import { awaitsAnswer } from "../../../engine/journal/plan_state.ts";
import { planOf, type RunState } from "../../../engine/journal/state.ts";
import { escapeSlack } from "../../../engine/runtime/tasks/report/card.ts";
import type { Principal } from "../../base/auth_types.ts";
import type { Controller } from "../../base/context.ts";
import { joined, json, sql } from "../../base/store/sql.ts";
import { cancelRun } from "../../runs/control.ts";
import { type Decision, IS_OPEN, readDecisions } from "../../runs/decisions.ts";
import { transition } from "../../runs/store.ts";

const NOTIFY_TIMEOUT_MS = 10_000;

/** The columns that say what will wake a run whose journal ends with a wait. */
export function wakeConditions(state: RunState): Record<string, unknown> {
  const { until, ts } = state.shutdown!;
  // A call that is due to be tried again is held up by something else, such as a pause.
  const steps = [...planOf(state)?.open.values() ?? []]
    .filter((step) => awaitsAnswer(step) && step.answer === undefined);
  const taken = state.inputs.values().map((key) =>
    Number(/^controller-(\d+)$/.exec(key)?.[1] ?? 0)
  );
  return {
    waits_for: json(steps.flatMap(({ started }) => state.calls.get(started.task)?.handle ?? [])),
    inputs_taken: taken.reduce((last, id) => Math.max(last, id), 0),
    wake_at: until === undefined ? null : new Date(until).toISOString(),
    waited_since: ts,
  };
}

export async function tendWaits(controller: Controller): Promise<void> {
  const { db, executors } = controller;
  const orphans = await db.rows<{ id: string }>(sql`
    select run.id from runs as run join runs as caller on caller.id = run.called_by
    where run.status in ('queued', 'running', 'waiting') and run.cancelled_at is null
      and coalesce(caller.cancelled_at, caller.ended_at) is not null`);
  for (const { id } of orphans) await cancelRun(controller, id, "controller");

  // Guidance and a pause can wait with it.
  const ids = sql`select json_array_elements_text(run.waits_for)`;
  const due = await db.rows<{ id: string; target: string; holder: string }>(sql`
    select id, target, holder from runs as run where status = 'waiting' and (
      wake_at <= now()
      or exists (select from run_inputs where run_id = run.id and id > run.inputs_taken
        and input ->> 'input' not in ('steer', 'pause'))
      or exists (select from runs where called_by = run.id and id in (${ids}) and ended_at is not null))`);
  for (const { id, target, holder } of due) {
    // An embedded database has one data folder, so a run of another came from a backup.
    const executor = executors.find((it) =>
      it.holder === holder || (db.kind === "embedded" && it.target === target)
    );
    if (!await executor?.wake(id)) continue;
    const progress = sql`(progress::jsonb - 'needs')::json`;
    const set = { holder: executor!.holder, reason: null, outcome: null, progress };
    await transition(controller, id, { from: "waiting", to: "queued", set });
  }
}

/** Each gate is announced once. One that could not be is tried again at the next pass. */
export async function announceGates(controller: Controller): Promise<void> {
  const { db, config, log, signal } = controller;
  const url = config.env.CONTROLLER_NOTIFY_WEBHOOK_URL?.trim();
  if (!url) return;
  const fresh = await readDecisions(db, sql`${IS_OPEN} and not notified`);
  // The gates of a fan-out make one message.
  for (const [run, decisions] of Map.groupBy(fresh, ({ run_id }) => run_id)) {
    const mark = (notified: boolean) =>
      db.rows(sql`
        update decisions set notified = ${notified}
        where id in (${
        joined(decisions.map(({ id }) => id))
      }) and notified <> ${notified} returning id`);
    if ((await mark(true)).length === 0) continue;
    try {
      const init = { ...jsonPost(await announcement(controller, decisions)), signal };
      const request = () => new Request(url, { ...init, redirect: "error" });
      const response = await fetchWithRetry(request, { attempts: 1, timeoutMs: NOTIFY_TIMEOUT_MS });
      await response.body?.cancel();
      if (!response.ok) throw new Error(`it answered ${response.status}`);
    } catch (error) {
      await mark(false);
      const cause = messageOf(error).replaceAll(url, "the webhook");
      return log("warn", "cannot announce a gate; trying again", { run, error: cause });
    }
  }
}

/** It says who and where, and nothing of the evidence: more people may read the channel than the run. */
async function announcement(controller: Controller, decisions: Decision[]): Promise<object> {
  const [{ id, run_id, playbook, owner }] = decisions;
  const users = await controller.db.rows<{ login: string }>(
    sql`select login from users where removed_at is null order by login`,
  );
  const approvers: string[] = [];
  for (const { login } of users) {
    const holder: Principal = `user:${login}`;
    if (
      await controller.access.isGranted(holder, "run:approve", { type: "run", id: run_id, owner })
    ) {
      approvers.push(login);
    }
  }
  const url = `${controller.url}/decisions${decisions.length === 1 ? `/${id}` : ""}`;
  const who = approvers.join(", ") || "an administrator";
  return {
    text: escapeSlack(`${playbook} waits for an answer from ${who}: ${url}`),
    playbook,
    run: run_id,
    approvers,
    url,
  };
}
