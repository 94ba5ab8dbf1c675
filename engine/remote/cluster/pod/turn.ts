// The container of a turn pod.

import { join } from "node:path";
import { lastLine } from "../../../base/process/mod.ts";
import { type Remote, shallowClone } from "../clone.ts";
import { type PodContext, runCrucible } from "./child.ts";
import { MAX_MESSAGE_BYTES } from "./protocol.ts";

const RESULT = /^CRUCIBLE_(VERDICT|SCOPE_REPORT): */;
const CLONE_DEPTH = 50;

/** Clones, then runs the turn. `message` is its result, if that fits a termination message. */
export async function runTurn(
  args: string[],
  { repo, dir, goal }: { repo: Remote; dir: string; goal?: string },
  context: PodContext,
): Promise<{ code: number; message?: string }> {
  await shallowClone(repo, dir, { ...context, depth: CLONE_DEPTH });
  const goalFile = join(context.cwd, "goal.md");
  if (goal !== undefined) await Deno.writeTextFile(goalFile, goal);
  const exit = await runCrucible(
    goal === undefined ? args : [...args, `--goal-file=${goalFile}`],
    context,
  );
  const result = lastLine(exit.stdout, (line) => RESULT.test(line))?.replace(RESULT, "");
  const fits = result && new Blob([result]).size <= MAX_MESSAGE_BYTES;
  return { code: exit.code, message: fits ? result : undefined };
}
