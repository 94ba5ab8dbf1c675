// What the built-in broker offers: `measure`, and the commands that the manifest declares.

import { own } from "../../../../dsl/json.ts";
import { readRun } from "../../../journal/mod.ts";
import type { AgentSettings, JudgeSettings } from "../../../pack/manifest/mod.ts";
import { describeExit } from "../../../base/process/mod.ts";
import { Bench } from "../../judge/bench.ts";
import { judgeEnvironment } from "../../judge/measure.ts";
import { runWorldCommand } from "../../world_commands.ts";
import { temporaryDir } from "../../workspace/files.ts";
import type { Tree } from "../../workspace/mod.ts";
import { claimOutput, standing } from "../outputs.ts";
import { brokerCredentials } from "../secrets.ts";
import type { AgentContext } from "../types.ts";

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

function measureTool(context: AgentContext, judge: JudgeSettings): Tool {
  const { manifest: { world }, stateDir } = context;
  // Measurements of parallel candidates would disturb each other.
  let queue: Promise<unknown> = Promise.resolve();
  async function applyAndMeasure(tree: Tree, signal: AbortSignal): Promise<Reply> {
    if (world.apply_cmd) {
      await tree.restoreFrozen();
      const { failure } = await runWorldCommand(context, "apply_cmd", tree.dir, { signal });
      if (failure) return { status: "error", message: failure };
    }
    const segment = readRun(stateDir).loop.segments.at(-1);
    const env = segment && judgeEnvironment(segment);
    const bench = new Bench(context, { hold: () => Promise.resolve({ tree, prepared: true }) });
    const { reading } = await bench.read("", { segment, env, signal });
    return reading.malformed
      ? { status: "error", message: reading.note }
      : { status: "ok", reading };
  }
  return {
    name: "measure",
    description: "Runs the judge on your files as they are now. " +
      (judge.direction ? `A ${judge.direction} score is better. ` : "") +
      "The reading is advice: the run measures again after your turn.",
    args: {},
    call(_values, tree, signal) {
      const reply = queue.then(() => applyAndMeasure(tree, signal));
      queue = reply.catch(() => {});
      return reply;
    },
  };
}

/** Runs in the pack, whose scripts the agent cannot edit. Arguments never become shell text. */
function commandTool(
  context: AgentContext,
  name: string,
  command: AgentSettings["broker"]["commands"][string],
): Tool {
  const { run, args, output, timeout = DEFAULT_TIMEOUT_SECS } = command;
  async function call(
    values: Record<string, string>,
    tree: Tree,
    signal: AbortSignal,
  ): Promise<Reply> {
    using dir = temporaryDir();
    const secrets = brokerCredentials(context.secrets, command.secrets, dir.path);
    const target = command.target?.replace(/\{(\w+)\}/g, (all, key) => own(values, key) ?? all) ??
      (output && standing(context, output).limit.fixed);
    const refusal = output && claimOutput(context, { kind: output, tool: name, target });
    if (refusal) return { status: "refused", message: refusal };
    const variables = Object.entries(values)
      .map(([key, value]) => [`CRUCIBLE_ARG_${key.toUpperCase()}`, value]);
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
    if (exit.code === 0) return { status: "ok", stdout };
    return { status: "error", message: `${name} failed: ${describeExit(exit)}`, stdout };
  }
  return { name, description: command.description ?? `Runs ${name} on the host.`, args, call };
}
