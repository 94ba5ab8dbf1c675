// An agent task: one turn, then as many repair turns as it takes and is allowed.

import { lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../../dsl/errors.ts";
import { type Json, parseJson } from "../../../dsl/json.ts";
import type { AgentTask } from "../../../dsl/plan/mod.ts";
import type { Job, Outcome } from "../executor/mod.ts";
import { type Repair, roundUsd } from "../../journal/mod.ts";
import { MAX_LINE } from "../../base/process/mod.ts";
import type { Tree } from "../../host/workspace/mod.ts";
import { RESULT_FILE } from "../../host/workspace/tree/excludes.ts";
import { repairPrompt, taskPrompt } from "./agent_prompt.ts";
import type { Host } from "./host.ts";
import { failed, selfDeclared } from "./outcomes.ts";
import type { Check } from "./perform.ts";
import { cutShort, takeTurn, transportOutcome, type Turn, turnRecord } from "./turn.ts";

export async function runAgent(
  task: AgentTask,
  job: Job,
  host: Host,
  { tree, check }: { tree: Tree; check: Check },
): Promise<Outcome> {
  const resultFile = join(tree.dir, RESULT_FILE);
  const removeResult = () => rmSync(resultFile, { force: true, recursive: true });
  const turns: Turn[] = [];
  const repairs: Repair[] = [];
  let prompt = taskPrompt(task, job);
  while (true) {
    removeResult();
    const turn = await takeTurn(job, host, { ...task, prompt, tree, follow: turns.at(-1) });
    turns.push(turn);
    const repair = repairs.at(-1);
    if (repair) repair.cost_usd = roundUsd(turn.costUsd);

    const { outcome, repairable } = await readResult(resultFile, turn, job, host);
    removeResult();
    const notes = outcome.status === "pass" ? await check(outcome.output) : repairable;
    if (notes.length === 0 || repairs.length >= task.repair || job.budgetLeft() === 0) {
      return {
        ...notes.length > 0 ? failed(notes.join("; "), outcome.output) : outcome,
        ...turnRecord(job, host, turns, outcome),
        repairs: repairs.length > 0 ? repairs : undefined,
      };
    }
    const round = repairs.length + 1;
    repairs.push({
      label: `${job.id.task} repair ${round}`,
      round,
      of: task.repair,
      cost_usd: 0,
      notes,
    });
    prompt = repairPrompt(task, notes);
  }
}

async function readResult(
  path: string,
  turn: Turn,
  job: Job,
  host: Host,
): Promise<{ outcome: Outcome; repairable: string[] }> {
  const settled = (outcome: Outcome) => ({ outcome, repairable: [] });
  const broken = (note: string) => ({ outcome: failed(note), repairable: [note] });
  const cut = cutShort(turn, job);
  if (cut) return settled(cut);

  const info = lstatSync(path, { throwIfNoEntry: false });
  if (!info) {
    if (turn.ending === "done") return broken(`the turn wrote no ${RESULT_FILE}`);
    return settled(turn.reportedError ? transportOutcome(turn) : failed(turn.note));
  }
  if (!info.isFile()) return broken(`${RESULT_FILE} must be a regular file`);
  if (info.size > MAX_LINE) return broken(`${RESULT_FILE} is too large; use emits_files for bulk`);
  let output: Json;
  try {
    output = parseJson(host.processes.redact(new TextDecoder().decode(await Deno.readFile(path))));
  } catch (error) {
    return broken(`${RESULT_FILE} is not JSON: ${messageOf(error)}`);
  }
  // A harness may stumble after the work is done, but a script's exit status is its own verdict.
  return settled(
    turn.exitCode && !host.agent!.paid ? failed(turn.note, output) : selfDeclared(output),
  );
}
