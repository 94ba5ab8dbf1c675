// Where ranking and scoping turns run: a throwaway clone, an agent without GitHub's tokens, and a
// journal in memory. Each turn is a plan of one task, so the executor holds it to the ceiling.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { stringify } from "smol-toml";
import { UserError } from "../../../dsl/errors.ts";
import { openAgent } from "../../host/agents/mod.ts";
import { refuseLogin, type Remote, shallowClone } from "../../remote/cluster/clone.ts";
import { TOKEN_VARIABLES } from "../../base/github_token.ts";
import { parseInference } from "../../base/inference/mod.ts";
import { loadManifest, type Manifest } from "../../pack/manifest/mod.ts";
import { lastLine } from "../../base/process/mod.ts";
import { openProcesses } from "../../host/confine/mod.ts";
import { blockedText } from "../../journal/blocked.ts";
import { temporaryDir } from "../../host/workspace/files.ts";
import { openWorkspace, type Workspace } from "../../host/workspace/mod.ts";
import type { TurnOptions } from "./types.ts";
import { taskDefaults } from "../../../dsl/plan/types.ts";
import { clip, formatCost } from "../../base/text/format.ts";
import { Journal } from "../../journal/mod.ts";
import { buildGraph, executePlan, type Job, type Outcome } from "../../runtime/executor/mod.ts";
import { childSettings } from "../../runtime/run/environment.ts";
import {
  failed,
  passed,
  takeTurn,
  transportOutcome,
  type Turn,
  turnRecord,
} from "../../runtime/tasks/mod.ts";
import type * as z from "zod/mini";

const CLONE_DEPTH = 50;

export interface Desk extends AsyncDisposable {
  manifest: Manifest;
  stateDir: string;
  journal: Journal;
  /** A clone that no turn works in, and its commit. */
  source: string;
  commit: string;
  workspace: Workspace;
  redact(text: string): string;
  /** Takes one turn in a new conversation and returns its answer. Throws a UserError if it fails. */
  ask(task: string, prompt: string, env?: Record<string, string>): Promise<string>;
}

export function isUrl(repo: string): boolean {
  return /^[^/]+:/.test(repo) && !existsSync(repo);
}

/** It is opened before the desk, so that a failure at any point still has its cost. */
export function openJournal({ maxCost, onSpend }: TurnOptions): Journal {
  const journal = new Journal();
  journal.append({ kind: "limits", max_cost: maxCost || undefined });
  journal.subscribe(({ kind }, { spent }) => kind === "spend" && onSpend?.(spent));
  return journal;
}

export function requireFunds({ state: { spent, maxCost = Infinity } }: Journal): void {
  if (spent < maxCost) return;
  throw new UserError(
    `${formatCost(spent)} is spent, and the ceiling is $${maxCost}; raise --max-cost`,
  );
}

export async function openDesk(
  remote: Remote,
  journal: Journal,
  options: TurnOptions,
): Promise<Desk> {
  const { env, overrides, note, signal } = options;
  const url = isUrl(remote.url) ? refuseLogin(remote.url) : resolve(remote.url);
  if (!isUrl(url) && !existsSync(url)) throw new UserError(`there is no repository at ${url}`);
  await using resources = new AsyncDisposableStack();
  const root = resources.use(temporaryDir()).path;
  const [source, stateDir] = [join(root, "source"), join(root, "desk/state")];
  const manifest = await manifestAt(join(root, "desk"), source, options);

  const children = childSettings(manifest, env, TOKEN_VARIABLES);
  const { redact = (text) => text } = children;
  const processes = resources.use(
    await openProcesses(manifest, {
      ...children,
      stateDir,
      backend: manifest.agent.backend,
      onBlocked: (blocked) => note(blockedText(blocked)),
    }).catch((error) => {
      options.onOutage?.();
      throw error;
    }),
  );
  const agent = openAgent(manifest, {
    stateDir,
    processes,
    env,
    inference: parseInference(env),
    overrides: { ...overrides, backend: manifest.agent.backend },
    record() {},
  });
  resources.defer(() => agent.close());
  const { problems, warnings } = await agent.check([{}], { ceiling: options.maxCost > 0 });
  if (problems.length > 0) {
    options.onOutage?.();
    throw new UserError(problems.join("\n"));
  }
  warnings.forEach(note);

  const commit = await shallowClone({ ...remote, url }, source, {
    env,
    depth: CLONE_DEPTH,
    signal,
  });
  const workspace = await openWorkspace(manifest, { stateDir, processes, note, signal });
  resources.defer(() => workspace.close());
  const held = resources.move();
  const host = { journal, processes, env, manifest, agent };
  const log = (task: string, event: object) =>
    options.onLog?.(redact(JSON.stringify({ task, ...event })));
  journal.subscribe((entry) => entry.kind === "agent" && log(entry.task!, entry.event));

  async function ask(name: string, prompt: string, env?: Record<string, string>): Promise<string> {
    const turns: Turn[] = [];
    async function attempt(job: Job): Promise<Outcome> {
      log(name, { kind: "prompt", text: prompt });
      turns.push(await takeTurn(job, host, { prompt, tree: workspace, env }));
      const outcome = judgeTurn(turns.at(-1)!);
      return { ...outcome, ...turnRecord(job, host, turns, outcome) };
    }
    const task = { ...taskDefaults(name), kind: "agent", prompt, repair: 0 } as const;
    const graph = buildGraph({ type: "playbook", tasks: [task], params: {} }, new Set());
    const id = { iter: journal.state.plans.size, candidate: 0 };
    const plan = await executePlan(graph, { journal, runner: { attempt }, id, signal });
    signal.throwIfAborted();
    const { status, output, note } = plan.rows.get(name)!;
    if (status === "pass") return output as string;
    requireFunds(journal);
    if (status === "transport") options.onOutage?.();
    throw new UserError(`the ${name} turn failed: ${note}`);
  }

  return {
    manifest,
    stateDir,
    journal,
    source,
    commit,
    workspace,
    redact,
    ask,
    [Symbol.asyncDispose]: () => held.disposeAsync(),
  };
}

function manifestAt(dir: string, source: string, options: TurnOptions): Promise<Manifest> {
  const { agentCmd, overrides: { backend = "sandbox", sandboxImage } = {} } = options;
  const agent = {
    backend: agentCmd && backend !== "sandbox" ? "command" : backend,
    agent_cmd: agentCmd,
    sandbox_image: sandboxImage,
    timeout: "1h",
  };
  const path = join(dir, "crucible.toml");
  Deno.mkdirSync(dir);
  Deno.writeTextFileSync(path, stringify({ repo: { path: source }, agent }));
  return loadManifest(path);
}

/** Whoever asked is waiting for an answer, so a spent quota is not waited out. */
function judgeTurn(turn: Turn): Outcome {
  if (turn.ending === "done") return passed(turn.text);
  if (turn.ending !== "transport" && turn.ending !== "fatal") return failed(turn.note);
  return { ...transportOutcome(turn), ...turn.retryAt && { final: true } };
}

/** Only the last line counts, so a verdict that the agent quotes from an issue is not its own. */
export function verdictIn<T>(answer: string, schema: z.ZodMiniType<T>): T {
  const line = lastLine(answer, (line) => !/^\s*`{3,}\s*$/.test(line))?.trim() ?? "";
  try {
    return schema.parse(JSON.parse(line.replace(/^`|`$/g, "")));
  } catch {
    const said = line ? `its last line was ${clip(line, 300)}` : "it said nothing";
    throw new UserError(`the agent gave no verdict: ${said}`);
  }
}
