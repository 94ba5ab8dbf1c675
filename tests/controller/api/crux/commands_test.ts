import assert from "node:assert/strict";
import { Command } from "../../../../engine/commands/support.ts";
import * as z from "zod";
import defineCrux from "../../../../controller/commands/crux.ts";
import { httpClient } from "../../../../controller/api/crux/client.ts";
import { commandSyntax, exampleCommand } from "../../../../controller/api/crux/flags.ts";
import { jsonText } from "../../../../controller/api/crux/text.ts";
import { mcpTools } from "../../../../controller/api/mcp/tools.ts";
import { OPERATIONS } from "../../../../controller/api/operations/table.ts";

const entryWith = (shape) => ({
  ...{ method: "POST", path: "/things", action: "secret:create", command: { name: "make" } },
  input: z.strictObject(shape),
});

function parse(shape, ...words) {
  const command = new Command().exitOverride().configureOutput({ writeErr() {} });
  for (const { options } of commandSyntax(entryWith(shape)).flags) {
    options.forEach((it) => command.addOption(it));
  }
  return command.parse(words, { from: "user" }).opts();
}

Deno.test("every command's example is a command line that it accepts", () => {
  const crux = new Command("crux").exitOverride();
  defineCrux(crux);
  const entries = OPERATIONS.filter(({ command }) => command);
  const reached = [];
  for (const command of crux.commands) command.action(() => reached.push(command.name()));
  for (const entry of entries) {
    const line = exampleCommand(entry, commandSyntax(entry)).replace(/ < .*/, "");
    const [, ...words] = line.match(/'[^']*'|\S+/g).map((word) => word.replace(/^'|'$/g, ""));
    crux.parse(words, { from: "user" });
  }
  assert.deepEqual(reached, entries.map(({ command }) => command.name));
});

Deno.test("flags take their types from the operation's input", () => {
  const shape = {
    count: z.int().nullable().optional(),
    on: z.boolean().optional(),
    off: z.boolean().default(true),
    left: z.boolean().optional(),
    from: z.array(z.string()).optional(),
    members: z.array(z.object({ login: z.string() })).optional(),
    url: z.string().optional(),
  };
  assert.deepEqual(
    parse(
      shape,
      ...["--count", "-3", "--on", "--no-off", "--from", "a", "--from", "b[0]"],
      ...["--members", '[{"login":"a"}]', "--members", '{"login":"b"}', "--secret-url", "u"],
    ),
    {
      ...{ count: -3, on: true, off: false, from: ["a", "b[0]"], secretUrl: "u" },
      members: [{ login: "a" }, { login: "b" }],
    },
  );
  assert.throws(() => parse(shape, "--count", "1e9x"), /plain number/);
  assert.throws(() => parse(shape, "--members", "{"), /Give JSON/);
});

Deno.test("a secret is never a flag's value or a tool's argument", () => {
  const value = z.string().meta({ writeOnly: true });
  assert.throws(() => parse({ value }, "--value", "hush"), /unknown option/);
  assert.equal(mcpTools([entryWith({ value })]).size, 0);
  const optional = entryWith({ value: value.optional() });
  assert.equal(commandSyntax(optional).secrets[0].options[0].flags, "--value-stdin");
  const { properties } = mcpTools([optional]).get("crucible_make").tool.inputSchema;
  assert.deepEqual(Object.keys(properties), ["json"]);
});

Deno.test("JSON output keeps its value and holds no control character", () => {
  const value = { text: "\x1b\x9b2J\u202e" };
  assert.deepEqual(JSON.parse(jsonText(value)), value);
  assert.match(jsonText(value), /^[ -~\n]+$/);
});

Deno.test("a server that is no controller is named, and its redirect is not followed", async () => {
  const seen = [];
  await using other = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
    seen.push(new URL(url).pathname);
    return new Response("<html>", { status: 302, headers: { location: "/login" } });
  });
  const call = httpClient({ url: `http://127.0.0.1:${other.addr.port}`, token: "t" });
  const getRun = OPERATIONS.find(({ name }) => name === "get_run");
  await assert.rejects(call(getRun, { id: "a/b?c" }), /302, and not as a controller.*to \/login/);
  await assert.rejects(call(getRun, { id: ".." }), /id: cannot be "\.\."/);
  assert.deepEqual(seen, ["/api/version"], "nothing else is sent to a stranger");
});

Deno.test("M: no command prints an unknown cost as $0.00", () => {
  const spent = { cost_usd: 0, cost_unknown: true };
  const work = { id: "w", kind: "scope", task: "a", status: "pass", max_cost: 1, ...spent };
  const today = { booked_usd: 0, live_usd: 0, ceiling_usd: 1, cost_unknown: true };
  const standing = { spent_today_usd: 0, cost_unknown: true, daily_ceiling_usd: 1 };
  const replies = {
    list_runs: { items: [work] },
    get_run: { ...work, tasks: [work], pr_links: [] },
    task_evidence: { ...work, result: spent, files: [] },
    preview_rerun: { reused: [work], rerun: [], reused_usd: 0 },
    list_turns: { items: [work] },
    get_turn: work,
    get_issue: { runs: [work], turns: [work], pull_requests: [] },
    overview: { today },
    ledger_summary: { today, days: [] },
    get_team: { ...standing, members: [] },
    get_autopilot: standing,
  };
  for (const [name, reply] of Object.entries(replies)) {
    const text = OPERATIONS.find((entry) => entry.name === name).command.text(reply);
    assert.match(text, /unknown/, name);
    assert.doesNotMatch(text, /\$0\.00/, name);
  }
});
