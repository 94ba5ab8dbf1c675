import { openAgent, resolveSecrets, withSecrets } from "../../../../engine/host/agents/mod.ts";
import { parseInference } from "../../../../engine/base/inference/mod.ts";
import { loadManifest } from "../../../../engine/pack/manifest/mod.ts";
import { Processes, redactor } from "../../../../engine/base/process/mod.ts";
import { BASE_ENV, scratch } from "../../../support/mod.ts";

/**
 * An agent on a pack in `pack/`, with `bin/` first on PATH and `home/` as HOME. `toml` is the body
 * of `[agent]`. `env` may be a function of the folder.
 */
export async function openTestAgent(toml, { files = {}, env = {}, tree = {}, ...options } = {}) {
  if (!/^backend = /m.test(toml)) toml = `backend = "local"\n${toml}`;
  const folder = scratch({
    "pack/crucible.toml": `[repo]\npath = "."\n[agent]\ngoal = "Go."\n${toml}\n`,
    "pack/workspace/.keep": "",
    "pack/state/session.jsonl": "",
    "home/.keep": "",
    ...files,
  });
  env = {
    PATH: `${folder.path("bin")}:${BASE_ENV.PATH}`,
    HOME: folder.path("home"),
    ...typeof env === "function" ? env(folder) : env,
  };
  const manifest = await loadManifest(folder.path("pack/crucible.toml"));
  const secrets = resolveSecrets(manifest, env);
  const stateDir = folder.path("pack/state");
  const record = (event) =>
    Deno.writeTextFileSync(
      `${stateDir}/session.jsonl`,
      `${JSON.stringify({ v: 1, ts: 0, ...event })}\n`,
      { append: true },
    );
  const redact = redactor(secrets.values);
  const processes = new Processes({ env: withSecrets(env, secrets), redact });
  const inference = parseInference(env);
  const open = () =>
    openAgent(manifest, { stateDir, processes, env, inference, record, ...options });
  let agent = open();
  return {
    ...folder,
    stateDir,
    check: (turns = [{}], ceiling = false) => agent.check(turns, { ceiling }),
    /** The result, with the turn's `events`, its `spends` and their sum `usd`. */
    async turn(request = {}) {
      const [events, spends] = [[], []];
      const result = await agent.turn({
        prompt: "Write hello.",
        task: "work",
        tree: { dir: manifest.workspaceDir, restoreFrozen() {}, ...tree },
        signal: new AbortController().signal,
        ...request,
        onEvent: (event) => events.push(event) && request.onEvent?.(event),
        onSpend: (usd) => spends.push(usd) && request.onSpend?.(usd),
      });
      const usd = Number(spends.reduce((sum, spend) => sum + spend, 0).toFixed(9));
      return { ...result, events, spends, usd };
    },
    close: () => agent.close(),
    /** As after a crash and a resume. */
    async reopen() {
      await agent.close();
      agent = open();
    },
    async [Symbol.asyncDispose]() {
      await agent.close();
      await folder[Symbol.asyncDispose]();
    },
  };
}

/** An agent on the command backend that runs `script`. */
export function openScript(script, toml = "", { backend = "command", ...options } = {}) {
  return openTestAgent(`backend = "${backend}"\nagent_cmd = '''\n${script}\n'''\n${toml}`, options);
}

export function binding(fields) {
  return JSON.stringify({ version: 1, bindings: [{ role: "agent", ...fields }] });
}

/** A script that prints its environment and first MCP server, then waits for `duringTurn`. */
export const WAITING_SCRIPT = `env >env; cat "$CRUCIBLE_MCP_CONFIG"; echo
until [ -e "$HOME/go" ]; do sleep 0.02; done; rm "$HOME/go"`;

/** Runs `action` with the first MCP server of a turn of `WAITING_SCRIPT`, and returns that server. */
export async function duringTurn(agent, action) {
  const { promise, resolve } = Promise.withResolvers();
  const turn = agent.turn({ onLine: resolve });
  const line = await Promise.race([
    promise,
    turn.then(({ note }) => Promise.reject(new Error(note))),
  ]);
  const [{ url, headers }] = Object.values(JSON.parse(line).mcpServers);
  const server = { url, token: headers.Authorization.slice(7) };
  try {
    await action(server);
  } finally {
    agent.write({ "home/go": "" });
    await turn;
  }
  return server;
}
