// Shell scripts that stand in for a harness's program, and the lines that claude would print.

import { join } from "node:path";
import { shellQuote } from "../../engine/base/text/format.ts";
import { ROOT } from "./files.ts";

export const STREAMS = join(ROOT, "tests/fixtures/harness_streams");

/** A shell command that prints each event as a line of JSON. */
export function emit(...events) {
  return `printf '%s\\n' ${events.map((event) => shellQuote(JSON.stringify(event))).join(" ")}`;
}

/** A command that replays a recorded stream, such as `codex-ok`. */
export function replay(name) {
  return `cat ${shellQuote(join(STREAMS, `${name}.jsonl`))}`;
}

export function claudeResult(fields = {}) {
  const result = { type: "result", subtype: "success", is_error: false, result: "Done." };
  return { ...result, session_id: "s-1", total_cost_usd: 0, ...fields };
}

/**
 * A playbook pack's files. `agent` is the body of `[agent]`, and of any tables after it. Unless it
 * is `confined` or names a backend, it needs no sandbox.
 */
export function playbook(agent, tasks, { confined = false } = {}) {
  const names = [...tasks.matchAll(/^(\w+) = (?:agent|command|evaluate|report)\(/gm)].map((m) =>
    m[1]
  );
  const named = confined || /^backend = /m.test(agent) ? "" : 'backend = "local"\n';
  return {
    "crucible.toml":
      `[workflow]\ntype = "playbook"\nfile = "workflow.star"\n\n[agent]\n${named}${agent}\n`,
    "workflow.star": `${tasks}\nworkflow(type = "playbook", tasks = [${names.join(", ")}])\n`,
  };
}

/** A shell command that runs one of the programs in this folder, such as `fake_openshell.ts`. */
export function program(name) {
  const argv = [Deno.execPath(), "run", "-A", "--quiet", "--no-config", "--no-lock"];
  return [...argv, join(import.meta.dirname, name)].map(shellQuote).join(" ");
}

/** Calls a tool of an MCP server. Gives the HTTP status, or the tool's reply. */
export async function callTool({ url, token }, name, args = {}) {
  const response = await fetch(url, {
    method: "POST",
    headers: {
      authorization: `Bearer ${token}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
    },
    body: JSON.stringify({
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name, arguments: args },
    }),
  });
  const body = await response.text();
  if (!response.ok) return response.status;
  const [{ text }] = JSON.parse(body).result.content;
  return text.startsWith("{") ? JSON.parse(text) : text;
}
