// Where ranking and scoping turns run: a throwaway clone, an agent without GitHub's tokens, and one
// cost ceiling for all the turns.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "smol-toml";
import { UserError } from "../../../dsl/errors.ts";
import { type Agent, openAgent, resolveSecrets, type TurnResult } from "../../host/agents/mod.ts";
import { refuseLogin, type Remote, shallowClone } from "../../remote/cluster/clone.ts";
import { TOKEN_VARIABLES } from "../../base/github_token.ts";
import { parseInference } from "../../base/inference/mod.ts";
import { loadManifest, type Manifest } from "../../pack/manifest/mod.ts";
import { Processes, redactor } from "../../base/process/mod.ts";
import { engineSecrets, taskEnvironment } from "../../runtime/run/environment.ts";
import { temporaryDir } from "../../host/workspace/files.ts";
import { openWorkspace, type Workspace } from "../../host/workspace/mod.ts";
import type { Meter } from "./meter.ts";
import type { TurnOptions } from "./types.ts";

const CLONE_DEPTH = 50;
const ATTEMPTS = 3;
const RETRY_PAUSE_MS = 1000;

export interface Desk extends AsyncDisposable {
  manifest: Manifest;
  stateDir: string;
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

export async function openDesk(remote: Remote, meter: Meter, options: TurnOptions): Promise<Desk> {
  const { env, overrides, note, signal } = options;
  const url = isUrl(remote.url) ? refuseLogin(remote.url) : resolve(remote.url);
  if (!isUrl(url) && !existsSync(url)) throw new UserError(`there is no repository at ${url}`);
  await using resources = new AsyncDisposableStack();
  const root = resources.use(temporaryDir()).path;
  const [source, stateDir] = [join(root, "source"), join(root, "desk/state")];
  const manifest = await manifestAt(join(root, "desk"), source, options);

  const inference = parseInference(env);
  const redact = redactor([
    ...resolveSecrets(manifest, env).values,
    ...engineSecrets(env, inference),
    ...TOKEN_VARIABLES.flatMap((name) => env[name]?.trim() || []),
  ]);
  const inherited = taskEnvironment(env, inference);
  for (const name of TOKEN_VARIABLES) delete inherited[name];
  const processes = resources.use(new Processes({ env: inherited, redact }));
  const agent = openAgent(manifest, {
    ...{ stateDir, processes, env, inference },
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
  return {
    ...{ manifest, stateDir, source, commit, workspace, redact },
    ask: (task, prompt, env) =>
      ask({ agent, workspace, meter, redact }, { task, prompt, env }, options),
    [Symbol.asyncDispose]: () => held.disposeAsync(),
  };
}

function manifestAt(dir: string, source: string, options: TurnOptions): Promise<Manifest> {
  const { agentCmd, overrides: { backend = "local", sandboxImage } = {} } = options;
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

async function ask(
  { agent, workspace, meter, redact }: Pick<Desk, "workspace" | "redact"> & {
    agent: Agent;
    meter: Meter;
  },
  request: { task: string; prompt: string; env?: Record<string, string> },
  { onLog, onOutage, signal }: TurnOptions,
): Promise<string> {
  const log = (event: object) => onLog?.(redact(JSON.stringify({ task: request.task, ...event })));
  for (let attempt = 1;; attempt++) {
    meter.requireFunds();
    log({ kind: "prompt", text: request.prompt });
    const turn: TurnResult = await agent.turn({
      ...request,
      tree: workspace,
      budgetUsd: meter.left,
      onEvent: log,
      onSpend: (usd) => meter.add(usd),
      signal: AbortSignal.any([signal, meter.overrun]),
    });
    meter.unknown ||= turn.costUnknown;
    signal.throwIfAborted();
    if (turn.ending === "done") return turn.text;
    meter.requireFunds();
    if (turn.ending !== "transport" || turn.retryAt || attempt === ATTEMPTS) {
      if (turn.ending === "transport" || turn.ending === "fatal") onOutage?.();
      throw new UserError(`the ${request.task} turn failed: ${turn.note}`);
    }
    await sleep(RETRY_PAUSE_MS * attempt, undefined, { signal });
  }
}
