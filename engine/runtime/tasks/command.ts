// A command: `sh -c` in the task's root, with its inputs in the environment and its result on the
// last line of stdout.

import { rmSync } from "node:fs";
import { isObject, tryParseJson } from "../../../dsl/json.ts";
import type { Job, Outcome } from "../executor/mod.ts";
import { inheritedBy } from "../../host/command_env.ts";
import { instanceName } from "../../journal/events.ts";
import { leftBehindHint } from "../../pack/left_behind.ts";
import {
  CUT_MARK,
  describeExit,
  type Exit,
  fitsInVariable,
  lastLine,
} from "../../base/process/mod.ts";
import { clip } from "../../base/text/format.ts";
import { type Host, prepareLogFile } from "./host.ts";
import { aborted, failed, ownNote, passed, selfDeclared, timedOut, timeLeft } from "./outcomes.ts";

export async function runCommand(
  command: string,
  job: Job,
  host: Host,
  { cwd, env }: { cwd: string; env?: Record<string, string> },
): Promise<Outcome> {
  using inputs = handOver("CRUCIBLE_INPUTS", JSON.stringify(job.inputs));
  const exit = await host.processes.shell(command, {
    cwd,
    env: { ...env, ...inputs.env, CRUCIBLE_TASK: instanceName(job.id) },
    inherit: inheritedBy(host, "workflow"),
    subject: { step: job.task.name, tree: cwd },
    timeoutMs: timeLeft(job),
    logFile: prepareLogFile(host, job.id),
    onLines: host.onLines && ((text) => host.onLines!(text, job.id)),
    signal: job.signal,
  });
  const outcome = judgeExit(exit, job);
  const packDir = host.manifest?.packDir;
  const hint = packDir && leftBehindHint(command, exit, { packDir, cwd });
  return hint ? { ...outcome, note: `${outcome.note} (${hint})` } : outcome;
}

/** Text for a child: always in the file `<name>_FILE`, and in `<name>` too if it is small. */
export function handOver(name: string, text: string): Disposable & { env: Record<string, string> } {
  const file = Deno.makeTempFileSync({ prefix: "crucible-" });
  // Truncating it, though it is empty, would make ext4 write it to the disk.
  Deno.writeTextFileSync(file, text, { append: true });

  return {
    env: { [`${name}_FILE`]: file, ...fitsInVariable(text) && { [name]: text } },
    [Symbol.dispose]: () => rmSync(file, { force: true }),
  };
}

function judgeExit(exit: Exit, job: Job): Outcome {
  if (exit.ending === "aborted") return aborted();
  if (exit.ending === "timeout") return timedOut(job);
  if (exit.ending === "spawn_failed") {
    return { status: "transport", transport: "command", note: describeExit(exit) };
  }
  const line = lastLine(exit.stdout);
  const output = line === undefined ? undefined : tryParseJson(line);
  if (exit.code !== 0) {
    const note = describeExit({ ...exit, stderr: ownNote(output) || exit.stderr });
    return failed(note, isObject(output) ? output : undefined);
  }
  if (output !== undefined) return selfDeclared(output);
  if (line?.endsWith(CUT_MARK) && /^\s*[{[]/.test(line)) {
    return failed("its result is over the limit of 8 MiB; use emits_files for bulk");
  }
  if (job.task.emits.length === 0 && job.task.kind !== "evaluate") return passed({});
  if (line === undefined) return failed("it printed no result; end its output with a line of JSON");
  const hint = /^\s*[}\]]\s*$/.test(line) ? "; print the whole result on one line" : "";
  return failed(`its last line is not JSON: ${clip(line, 200)}${hint}`);
}
