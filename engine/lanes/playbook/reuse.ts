// Carries out a rerun's plan: replays the reused commits, copies their files and journals their rows.

import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import {
  instanceName,
  type PlanAdmitted,
  planOf,
  PLAYBOOK,
  readRun,
  type Row,
  SESSIONS_FILE,
} from "../../journal/mod.ts";
import { filesPath } from "../../journal/paths.ts";
import type { Run } from "../../runtime/run/mod.ts";
import { DiskError } from "../../host/workspace/disk_errors.ts";
import { readPatches, tasksWithSecrets } from "../../journal/patches.ts";
import { forcedTasks, planRerun } from "./rerun_plan.ts";

/** Starts from the run's base, so it can simply be done again if the process dies halfway. */
export async function reuseParent(run: Run, admitted: PlanAdmitted): Promise<void> {
  const { rerun_of: parentDir = "", rerun_from: from = [], base } = run.journal.state.start!;
  const parent = readRun(parentDir);
  const patches = readPatches(parentDir);
  const forced = forcedTasks(admitted, from, tasksWithSecrets(parentDir));
  while (true) {
    const plan = planRerun(parent, admitted, forced);
    const reused = new Set(plan.reused.map(({ task }) => task));
    const rows = [...planOf(parent)!.rows.values()].filter((row) =>
      reused.has(row.node) || reused.has(instanceName(row))
    );
    await run.workspace.restore(base);
    const commits = new Map<Row, string>();
    const lost = await replayRows(run, rows, { parentDir, patches, commits });
    if (lost) {
      forced.set(...lost);
      continue;
    }
    run.journal.append(admitted);
    copy(parentDir, run.stateDir, SESSIONS_FILE);
    for (const row of rows) {
      if (row.files) copy(parentDir, run.stateDir, filesPath(PLAYBOOK, row));
      const { startedAt: _, cost_unknown: __, edits: ___, ...result } = row;
      const reused_usd = row.reused_usd ?? row.cost_usd;
      const taken = { commit: commits.get(row), cost_usd: 0, secs: 0, reused_usd };
      run.journal.append({
        ...result,
        ...taken,
        reused_from: parent.start!.run_name ?? plan.parent,
      });
    }
    run.journal.append({ kind: "rerun", ...plan });
    return;
  }
}

/** Fills `commits`. Stops at a row that cannot be taken over, and says why not. */
async function replayRows(
  run: Run,
  rows: Row[],
  { parentDir, patches, commits }: {
    parentDir: string;
    patches: Map<string, Uint8Array>;
    commits: Map<Row, string>;
  },
): Promise<[task: string, reason: string] | undefined> {
  for (const row of rows) {
    if (row.files && !existsSync(join(parentDir, filesPath(PLAYBOOK, row)))) {
      return [row.node, "its files are gone"];
    }
    if (!row.commit) continue;
    const patch = patches.get(row.task);
    const before = run.workspace.head();
    const commit = patch && await replay(run, patch, instanceName(row));
    if (!commit) return [row.node, "its commit does not apply without the tasks that run again"];
    if (commit !== before) commits.set(row, commit);
  }
}

async function replay(
  { workspace }: Run,
  patch: Uint8Array,
  task: string,
): Promise<string | undefined> {
  try {
    return await workspace.applyPatch(patch, `task ${task}`);
  } catch (error) {
    if (!(error instanceof UserError) || error instanceof DiskError) throw error;
  }
}

function copy(from: string, to: string, path: string): void {
  if (existsSync(join(from, path))) cpSync(join(from, path), join(to, path), { recursive: true });
}
