// Packs that try things in a sandbox. Every file and server is the test's own.

import assert from "node:assert/strict";
import { playbook } from "../../support/fake_harness.ts";
import { events } from "../../support/mod.ts";
import { apt } from "./install.ts";
import { under, userFolder } from "./users.ts";

/** A playbook that names no backend. */
export const confinedPlaybook = (agent, tasks) => playbook(agent, tasks, { confined: true });

/** A script that tries each command, and leaves the names of those that succeeded in `$ok`. */
export function trying(attempts) {
  const tries = Object.entries(attempts).map(([name, command]) =>
    `if (${command}) >/dev/null 2>&1; then ok="$ok ${name}"; fi`
  );
  return `TOP="$HOME/.."\n${tries.join("\n")}\n`;
}

export async function confinedFolder(user, files, options) {
  await apt("bubblewrap", "curl");
  const folder = await userFolder(user, files, options);
  return { ...folder, events: (kind) => events(folder.path("pack/state"), kind) };
}

/** Tries the commands in a turn and in a command task, and gives the names of those that worked. */
export async function succeeded(user, attempts, { toml = "", files, env, path, after } = {}) {
  const pack = confinedPlaybook(
    `agent_cmd = "sh try.sh >PLAN_TASK_RESULT.json"\n[workspace]\ninject = ["try.sh"]\n${toml}`,
    `turn = agent(name = "turn", prompt = "Work.")
task = command(name = "task", run = "sh try.sh", depends_on = [turn])`,
  );
  pack["try.sh"] = `${trying(attempts)}echo "{\\"ok\\": \\"$ok\\"}"`;
  await using folder = await confinedFolder(user, { ...under("pack", pack), ...files }, {
    env,
    path,
  });
  const { code, output } = await folder.run("plan", "run");
  assert.equal(code, 0, output);
  await after?.(folder, output);
  const [turn, task] = folder.events("task_result").map(({ output }) => output.ok.trim());
  return { turn, task };
}

/** A server on loopback that keeps the requests it gets. */
export function loopbackServer(answer = () => new Response("served")) {
  const requests = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    requests.push({ url: request.url, headers: Object.fromEntries(request.headers) });
    return answer(request);
  });
  const { port } = server.addr;
  return {
    port,
    url: `http://127.0.0.1:${port}`,
    requests,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}
