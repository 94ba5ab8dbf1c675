// Taking an issue out of the pipeline, by choice or after failures, and putting it back.

import { messageOf, UserError } from "../../dsl/errors.ts";
import { secondsFromNow } from "../access/auth/authenticate.ts";
import type { Principal } from "../base/auth_types.ts";
import type { Context, Controller } from "../base/context.ts";
import { cancelRun } from "../runs/control.ts";
import { findRun } from "../runs/store.ts";
import { hasEnded } from "../runs/types.ts";
import { sql } from "../base/store/sql.ts";
import { type Fields, ifUnchanged, type IssueRow, move, NO_FAILURE, NO_REQUEST } from "./issues.ts";
import { pipelineSettings } from "./settings.ts";

export const MAX_FAILURES = 5;
const LONGEST_WAIT_SECS = 3600;

export const NOT_PARKED: Fields = {
  ...NO_FAILURE,
  reason: null,
  parked_by: null,
  parked_from: null,
};

/** For the parts of the controller that record who acted. It grants no right. */
export function onBehalfOf(controller: Controller, name: string): Context {
  const actor = name as Principal;
  return { ...controller, caller: { principal: actor, actor, credential: "schedule" } };
}

/** Also ends its turn and its run. Without `person`, the machine parks it. */
export function park(
  controller: Controller,
  issue: IssueRow,
  reason: string,
  { person, fields }: { person?: string; fields?: Fields } = {},
): Promise<IssueRow | undefined> {
  const { db } = controller;
  const actor = person ?? "controller";
  return ifUnchanged(controller, issue, async ({ run_id, status, parked_from }) => {
    await dropTurn(controller, issue);
    if (run_id && !hasEnded(await findRun(db, run_id))) {
      await cancelRun(controller, run_id, actor);
    }
    if (!person && status === "new" && issue.pull_requests.length > 0) {
      return await backToPulls(controller, issue, reason, fields);
    }
    return await move(controller, issue, {
      ...fields,
      status: "parked",
      reason,
      turn_id: null,
      retry_at: null,
      requested: null,
      parked_by: person ? "human" : "machine",
      parked_from: status === "parked" ? parked_from : status,
    }, { actor, note: reason });
  });
}

/** A new draft that came to nothing leaves the issue its approved pack and its pull requests. */
async function backToPulls(controller: Controller, issue: IssueRow, why: string, fields?: Fields) {
  const approved = await controller.db.row<{ id: string }>(sql`
    select id from scopes where issue = ${issue.key} and approved_by is not null
    order by approved_at desc limit 1`);
  // Asking for the draft took the place of the limits that were approved, which its last run had.
  const run = issue.run_id ? await findRun(controller.db, issue.run_id) : undefined;
  const request = { max_cost: run?.max_cost, iterations: run?.options.iterations };
  const pack = { scope_id: approved?.id, request };
  const back = { ...fields, ...NOT_PARKED, ...NO_REQUEST, ...pack, turn_id: null };
  const note = `no new pack was drafted: ${why}`;
  return await move(controller, issue, { ...back, status: "pr-open", reason: note }, { note });
}

/** Its cost is still booked. The caller clears the issue's `turn_id`, so its result is not used. */
export async function dropTurn({ db }: Controller, { turn_id }: IssueRow): Promise<void> {
  await db.rows(sql`update turns set cancelled_at = now() where id = ${turn_id}`);
}

/** What takes a parked issue back to where it was. */
export function unparked({ parked_from: status, kind }: IssueRow, person?: string): Fields {
  const back = { ...NOT_PARKED, status: status! };
  if (status === "running") return { ...back, requested: "run", requested_by: person };
  if (status !== "new") return back;
  if (kind !== "scenario") return { ...back, ...NO_REQUEST };
  return { ...back, requested: "scope", requested_by: person, request: {} };
}

/** The step is tried again after a wait that doubles. The fifth failure in a row parks. */
export function countFailure(
  controller: Controller,
  issue: IssueRow,
  problem: string,
): Promise<IssueRow | undefined> {
  const failures = issue.failures + 1;
  if (failures >= MAX_FAILURES) {
    const reason = `failed ${failures} times in a row: ${problem}`;
    return park(controller, issue, reason, { fields: { failures } });
  }
  const secs = Math.min(
    pipelineSettings(controller).retrySecs * 2 ** issue.failures,
    LONGEST_WAIT_SECS,
  );
  const reason = `will try again: ${problem}`;
  const fields = { failures, reason, retry_at: secondsFromNow(secs), turn_id: null };
  return move(controller, issue, fields, { note: reason });
}

/** One issue's failure holds up no other. */
export async function attempt(
  controller: Controller,
  issue: IssueRow,
  step: () => Promise<unknown>,
): Promise<void> {
  try {
    await step();
  } catch (error) {
    if (controller.signal.aborted) return;
    const level = error instanceof UserError ? "warn" : "error";
    controller.log(level, "an issue's step failed", { issue: issue.key, error: messageOf(error) });
    const problem = error instanceof UserError ? error.message : "see the controller's log";
    await countFailure(controller, issue, problem);
  }
}
