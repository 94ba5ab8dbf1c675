// A call of a registered playbook. The controller launches it, and the caller follows it there.

import { Buffer } from "node:buffer";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { objectOf } from "../../../../dsl/json.ts";
import { pathProblem } from "../../../../dsl/plan/rules/forms.ts";
import { guessMediaType } from "../../../base/text/media_type.ts";
import { askController, patiently, Refused } from "../../../runtime/evidence/client.ts";
import type { CallRequest, CallStatus } from "../../../runtime/evidence/protocol.ts";
import { isPaid, type Outcome, OVER_BUDGET } from "../../../runtime/executor/mod.ts";
import { failed, passed } from "../../../runtime/tasks/mod.ts";
import type { Argument, Call } from "./call.ts";
import { withFolder } from "../../../base/files.ts";
import { jsonPost } from "../../../base/http/retry.ts";

export async function callRegistered(call: Call): Promise<Outcome> {
  const { task, job, run: { env }, signal } = call;
  const ask = (path: string, body?: object) =>
    patiently(() => askController(env, `/calls${path}`, body && jsonPost(body)));

  if (!call.handle) {
    const launch: CallRequest = {
      task: job.id.task,
      playbook: task.target.ref,
      values: objectOf(Object.entries(call.arguments()).map(([name, it]) => [name, inline(it)])),
      max_cost: call.costCeiling(),
      max_secs: task.budget?.wallClockSecs,
      shares_budget: isPaid(task),
    };
    try {
      call.recordHandle((await (await ask("", launch)).json()).call);
    } catch (error) {
      if (error instanceof Refused) return failed(`the controller refuses it: ${error.message}`);
      throw error;
    }
  }
  const pauseMs = (Number(env.CRUCIBLE_CALL_POLL_SECS) || 1) * 1000;
  let child: CallStatus;
  try {
    while (true) {
      child = await (await ask(`/${call.handle}`)).json();
      call.charge(child.cost_usd);
      if (child.status !== "pending" && child.status !== "running") break;
      await sleep(pauseMs, undefined, { signal });
    }
  } catch (error) {
    // An interrupted caller may be resumed, and one that is cancelled takes its children with it.
    const isOver = signal.aborted && (!job.signal.aborted || job.signal.reason === OVER_BUDGET);
    if (isOver) await (await ask(`/${call.handle}/cancel`, {})).body?.cancel();
    throw error;
  }
  if (child.status === "waiting") {
    return { status: "blocked", note: child.note, waits: "elsewhere" };
  }
  if (child.status !== "passed") {
    const ceiling = isPaid(task) && job.budgetLeft() === 0 ? "budget_ceiling" : undefined;
    return { ...failed(`${task.target.ref} (run ${call.handle}): ${child.note}`), ceiling };
  }
  for (const path of child.result_files.filter((path) => !pathProblem(path))) {
    const response = await ask(`/${call.handle}/files/${encodeURIComponent(path)}`);
    await Deno.writeFile(withFolder(join(call.into, path)), response.body!);
  }
  return passed(child.result ?? {});
}

function inline(argument: Argument): string {
  if (typeof argument === "string") return argument;
  const bytes = Buffer.from(Deno.readFileSync(argument.file));
  return `data:${argument.mediaType ?? guessMediaType(argument.file, bytes)};base64,${
    bytes.toString("base64")
  }`;
}
