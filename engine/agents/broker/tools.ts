// What the built-in broker offers: `measure`, and the commands that the manifest declares.

import { own, parseJson } from "../../../dsl/json.ts";
import type { AgentSettings, JudgeSettings } from "../../manifest/mod.ts";
import { describeExit, type Exit, lastLine } from "../../process/mod.ts";
import type { Tree } from "../../workspace/mod.ts";
import { temporaryDir } from "../backends/turn_dir.ts";
import { claimOutput, standing } from "../outputs.ts";
import type { AgentContext } from "../types.ts";
import { credentials } from "./credentials.ts";

export interface Reply {
  status: "ok" | "error" | "refused";
  [field: string]: unknown;
}

export interface Tool {
  name: string;
  description: string;
  /** Each argument's description, by name. All are required strings. */
  args: Record<string, string>;
  call(values: Record<string, string>, tree: Tree, signal: AbortSignal): Promise<Reply>;
}

const DEFAULT_TIMEOUT_SECS = 30 * 60;
const LONGEST_OUTPUT = 32_000;

export function brokerTools(context: AgentContext): Tool[] {
  const { judge, agent: { broker: { commands } } } = context.manifest;
  return [
    ...judge && !own(commands, "measure") ? [measureTool(context, judge)] : [],
    ...Object.entries(commands).map(([name, command]) => commandTool(context, name, command)),
  ];
}

function measureTool({ manifest: { world }, processes }: AgentContext, judge: JudgeSettings): Tool {
  // Measurements of parallel candidates would disturb each other.
  let queue: Promise<unknown> = Promise.resolve();
  async function measure(tree: Tree, signal: AbortSignal): Promise<Reply> {
    const shell = async (command: string, secs = DEFAULT_TIMEOUT_SECS) => {
      await tree.restoreFrozen();
      return processes.shell(command, { cwd: tree.dir, timeoutMs: secs * 1000, signal });
    };
    const applied = world.apply_cmd ? await shell(world.apply_cmd, world.timeout) : undefined;
    if (applied?.code) return failed("apply_cmd", applied);
    const exit = await shell(judge.measure_cmd, judge.timeout);
    if (exit.code !== 0) return failed("the judge", exit);
    try {
      const line = lastLine(exit.stdout, (line) => line.trimStart().startsWith("{"));
      return { status: "ok", reading: parseJson(line ?? "") };
    } catch {
      return { status: "error", message: "the judge printed no JSON reading" };
    }
  }
  return {
    name: "measure",
    description: `Runs the judge on your files as they are now. A ${judge.direction} score is ` +
      "better. The reading is advice: the run measures again after your turn.",
    args: {},
    call(_values, tree, signal) {
      const reply = queue.then(() => measure(tree, signal));
      queue = reply.catch(() => {});
      return reply;
    },
  };
}

function failed(what: string, exit: Exit): Reply {
  return { status: "error", message: `${what} failed: ${describeExit(exit)}` };
}

/** Runs in the pack, whose scripts the agent cannot edit. Arguments never become shell text. */
function commandTool(
  context: AgentContext,
  name: string,
  command: AgentSettings["broker"]["commands"][string],
): Tool {
  const { run, args, output, timeout = DEFAULT_TIMEOUT_SECS } = command;
  async function call(values: Record<string, string>, tree: Tree, signal: AbortSignal) {
    using dir = temporaryDir();
    const secrets = credentials(context.secrets, command.secrets, dir.path);
    const target = command.target?.replace(/\{(\w+)\}/g, (all, key) => own(values, key) ?? all) ??
      (output && standing(context, output).limit.fixed);
    const refusal = output && claimOutput(context, { kind: output, tool: name, target });
    if (refusal) return { status: "refused", message: refusal } as const;
    const variables = Object.entries(values).map((
      [k, v],
    ) => [`CRUCIBLE_ARG_${k.toUpperCase()}`, v]);
    const exit = await context.processes.shell(run, {
      cwd: context.manifest.packDir,
      env: {
        ...secrets,
        ...Object.fromEntries(variables),
        ...target && { CRUCIBLE_OUTPUT_TARGET: target },
        CRUCIBLE_WORKSPACE: tree.dir,
      },
      stdin: JSON.stringify(values),
      timeoutMs: timeout * 1000,
      signal,
    });
    const stdout = exit.stdout.slice(-LONGEST_OUTPUT).toWellFormed();
    return exit.code === 0 ? { status: "ok", stdout } as const : { ...failed(name, exit), stdout };
  }
  return { name, description: command.description ?? `Runs ${name} on the host.`, args, call };
}
