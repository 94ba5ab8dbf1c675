// A call of a pack on this machine. It runs in this process, with a state folder and a workspace
// of its own inside the caller's state folder.

import { cpSync, existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UserError, userMessage } from "../../../../dsl/errors.ts";
import { objectOf } from "../../../../dsl/json.ts";
import { LIMITS } from "../../../../dsl/plan/limits.ts";
import type { CallTask, Plan } from "../../../../dsl/plan/types.ts";
import { didYouMean } from "../../../../dsl/suggest.ts";
import { filterEnv } from "../../../base/env.ts";
import { labelled } from "../../../base/text/format.ts";
import { quotaReset } from "../../../journal/clock.ts";
import { planOf, PLAYBOOK, recordedRun } from "../../../journal/mod.ts";
import { calledRunPath, filesPath } from "../../../journal/paths.ts";
import { loadPack, type Pack } from "../../../pack/manifest/mod.ts";
import { isPaid, type Outcome } from "../../../runtime/executor/mod.ts";
import type { RunOptions } from "../../../runtime/run/mod.ts";
import { failed, passed } from "../../../runtime/tasks/mod.ts";
import type { PlaybookResult } from "../play.ts";
import type { Call } from "./call.ts";

export interface CalledOptions extends RunOptions {
  /** Set on a run that a call started: its workspace, and how many runs led to it. */
  called?: {
    workspaceDir: string;
    depth?: number;
    /** The variables that hold its callers' secrets. */
    withheld?: string[];
  };
}

export type StartPlaybook = (manifest: string, options: CalledOptions) => Promise<PlaybookResult>;

export async function callPack(call: Call, start: StartPlaybook): Promise<Outcome> {
  const { task, job, run, signal } = call;
  const stateDir = join(run.stateDir, calledRunPath(job.id));
  const earlier = recordedRun(stateDir);
  const params = Object.entries(call.arguments()).map(([name, it]) =>
    [
      name,
      typeof it === "string" ? it : JSON.stringify({ path: it.file, media_type: it.mediaType }),
    ] as const
  );
  if (!call.handle) call.recordHandle(calledRunPath(job.id));
  const result = await start(calledManifest(task, run.manifest.packDir), {
    params: objectOf(params),
    // A resume may not lower a ceiling; the caller's own ends the child in time.
    maxCost: Math.max(call.costCeiling() ?? Infinity, earlier?.maxCost ?? 0),
    maxSecs: task.budget?.wallClockSecs,
    stateDir,
    resume: earlier !== undefined,
    called: { workspaceDir: join(dirname(stateDir), "workspace") },
    env: filterEnv(run.env, (name) => !/^CRUCIBLE_(HISTORY|RUN_(DISPLAY_)?NAME)$/.test(name)),
    onEvent({ kind }, state) {
      call.charge(state.spent);
      if (kind.startsWith("task_")) call.shareWait(quotaReset(state));
    },
    onLines: run.onLines && ((text, step) => run.onLines!(labelled(step.task, text), job.id)),
    signal,
  });
  const { valid, outcome, reason, state } = result;
  call.charge(result.spentUsd);
  if (outcome === "stopped") signal.throwIfAborted();
  if (outcome === "waiting") return { status: "blocked", note: reason, waits: "elsewhere" };
  const cost_unknown = (isPaid(task) && result.costUnknown) || undefined;
  const plan = planOf(state);
  if (!valid) {
    const cause = plan?.failure && plan.rows.get(plan.failure.task)!.note;
    const ceiling = isPaid(task) && reason === "budget exceeded" ? "budget_ceiling" : undefined;
    return {
      ...failed(`${task.target.ref}: ${reason}${cause ? `: ${cause}` : ""}`),
      ceiling,
      cost_unknown,
    };
  }
  const row = plan!.rows.get(plan!.admitted.result);
  if (row?.files && row.status === "pass") {
    cpSync(join(stateDir, filesPath(PLAYBOOK, row)), call.into, { recursive: true });
  }
  return { ...passed(result.result ?? {}), cost_unknown };
}

function calledManifest({ target: { ref } }: CallTask, packDir: string): string {
  const path = resolve(packDir, ref, ref.endsWith(".toml") ? "" : "crucible.toml");
  if (existsSync(path)) return path;
  throw new UserError(
    `there is no ${path}; without a controller, a playbook is called by its folder`,
  );
}

/** Refuses a call of a pack that would fail for its arguments or result, before anything is paid for. */
export async function checkCalledPacks({ tasks }: Plan, packDir: string, depth = 1): Promise<void> {
  const seen = new Set<string>();
  for (const task of tasks) {
    if (task.kind !== "call" || task.target.kind !== "playbook") continue;
    try {
      const path = calledManifest(task, packDir);
      const { lane, workflow, parameters = [] } = await loadPack(path, { standIns: true });
      if (lane !== "playbook") throw new UserError(`${task.target.ref} is not a playbook`);
      checkInterface(task, workflow!, parameters);
      // Past the limit, the call fails if it is ever reached.
      if (depth < LIMITS.callDepth && !seen.has(path)) {
        await checkCalledPacks(workflow!, dirname(path), depth + 1);
      }
      seen.add(path);
    } catch (error) {
      throw new UserError(`the call "${task.name}": ${userMessage(error)}`);
    }
  }
}

function checkInterface(
  { target: { ref }, bindings, emits }: CallTask,
  { tasks, result }: Plan,
  parameters: NonNullable<Pack["parameters"]>,
): void {
  const names = parameters.map(({ name }) => name);
  const given = bindings.map(({ name }) => name);
  const unknown = given.find((name) => !names.includes(name));
  if (unknown) {
    throw new UserError(`${ref} has no parameter "${unknown}"${didYouMean(unknown, names)}`);
  }
  const missing = parameters.find(({ name, required }) => required && !given.includes(name));
  if (missing) throw new UserError(`${ref} needs the parameter "${missing.name}"`);
  for (const { name, from } of bindings) {
    // Text would be taken for a path on this machine, and an agent may have written it.
    const wantsFile = parameters.find((it) => it.name === name)!.type === "file";
    if (wantsFile === ("file" in from || "param" in from)) continue;
    throw new UserError(
      wantsFile
        ? `${ref}'s parameter "${name}" is a file; give it task.files[path] or a file parameter`
        : `${ref}'s parameter "${name}" is not a file`,
    );
  }
  const source = tasks.find(({ name }) => name === result);
  const fields = source?.emits.map(({ field }) => field) ?? [];
  const isOpen = source && (source.over || fields.length === 0);
  const lacking = emits.find(({ field }) => !isOpen && !fields.includes(field));
  if (!lacking) return;
  throw new UserError(
    `${ref}'s result has no field "${lacking.field}"${didYouMean(lacking.field, fields)}`,
  );
}
