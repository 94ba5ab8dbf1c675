import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { callTool, program } from "../../../support/fake_harness.ts";
import { events } from "../../../support/mod.ts";
import { duringTurn, openScript, WAITING_SCRIPT } from "./support.ts";

const BROKER = '[agent.broker]\nenabled = true\nbind = "127.0.0.1:0"\n';
const COMMENT = `${BROKER}
[agent.broker.commands.comment]
run = 'printf "%s" "$CRUCIBLE_ARG_TEXT" >said; echo "$TRACKER_TOKEN to $CRUCIBLE_OUTPUT_TARGET"'
description = "Comments on a ticket."
args = { ticket = "The ticket.", text = "What to say." }
secrets = ["tracker-token"]
output = "tracker-comment"
target = "{ticket}"

[[secret]]
name = "tracker-token"

[outputs.tracker-comment]
count = 2
target = { open = { scope = "OPS-*" } }

[judge]
measure_cmd = 'echo "{\\"valid\\": true, \\"score\\": $(cat value)}"; echo trailing words'
direction = "lower"
`;
const env = { TRACKER_TOKEN: "made-up-tracker-token" };

Deno.test("the official client lists the broker's tools, and a token dies with its turn", async () => {
  await using agent = await openScript(WAITING_SCRIPT, COMMENT, { env });
  const first = await duringTurn(agent, async ({ url, token }) => {
    const client = new Client({ name: "test", version: "1" });
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
    const { tools } = await client.listTools();
    await client.close();
    assert.deepEqual(tools.map(({ name }) => name), ["measure", "comment"]);
    assert.deepEqual(tools[1].inputSchema.required, ["ticket", "text"]);
    assert.equal(await callTool({ url, token: "other" }, "measure"), 401);
    const headers = { ...requestInit.headers, origin: "http://page.example" };
    const fromPage = await fetch(url, { method: "POST", headers });
    assert.deepEqual([fromPage.status, await fromPage.text()], [403, ""]);
  });
  await duringTurn(agent, async () => assert.equal(await callTool(first, "measure"), 401));
});

Deno.test("T2, T4: a broker command gets its arguments as data, and its secret stays with it", async () => {
  await using agent = await openScript(WAITING_SCRIPT, COMMENT, { env });
  const text = `'; touch a; "$(touch b)" \`touch c\`\né`;
  await duringTurn(agent, async (server) => {
    const reply = await callTool(server, "comment", { ticket: "OPS-1", text });
    assert.match(reply.stdout, /^\S+ to OPS-1/);
    assert.doesNotMatch(reply.stdout, /made-up/);
    assert.match(await callTool(server, "comment", { ticket: "OPS-1" }), /text/);
  });
  assert.equal(agent.read("pack/said"), text);
  assert.ok(!["a", "b", "c"].some((name) => agent.exists(`pack/${name}`)));
  assert.doesNotMatch(agent.read("pack/workspace/env"), /made-up/);
});

Deno.test("[outputs] limits a command's target, and its count holds across a resume", async () => {
  await using agent = await openScript(WAITING_SCRIPT, COMMENT, { env });
  const statuses = [];
  for (const tickets of [["OPS-1", "HR-1"], ["OPS-2", "OPS-3"]]) {
    await duringTurn(agent, async (server) => {
      for (const ticket of tickets) {
        statuses.push((await callTool(server, "comment", { ticket, text: ticket })).status);
      }
    });
    await agent.reopen();
  }
  assert.deepEqual(statuses, ["ok", "refused", "ok", "refused"]);
  assert.equal(agent.read("pack/said"), "OPS-2");
  const refusals = events(agent.stateDir, "output_refused");
  assert.deepEqual(refusals.map(({ bound }) => bound), ["target", "count"]);
});

Deno.test("measure restores the frozen files, then judges the agent's files as they are", async () => {
  let restored = 0;
  const tree = { restoreFrozen: () => restored++ };
  await using agent = await openScript(WAITING_SCRIPT, COMMENT, { env, tree });
  await duringTurn(agent, async (server) => {
    assert.match((await callTool(server, "measure")).message, /is not JSON/);
    agent.write({ "pack/workspace/value": "7" });
    assert.equal((await callTool(server, "measure")).reading.score, 7);
  });
  assert.equal(restored, 2);
});

Deno.test("an [mcp] server sees only what it is given, and a turn's token is withdrawn", async () => {
  const toml = `mcp = ["docs"]\n[agent.broker]\nbind = "127.0.0.1:0"
[mcp.docs]\nbin = "./serve"\nenv = { A = "a" }\ninherit = ["B"]\ntools = ["x", "y"]`;
  await using agent = await openScript(WAITING_SCRIPT, toml, {
    files: { "pack/serve": `#!/bin/sh\nexec ${program("fake_mcp.ts")}\n` },
    env: { B: "b", C: "c" },
  });
  const server = await duringTurn(agent, async (server) => {
    const { A, B, C, MCP_NAME, MCP_TOOLS } = await callTool(server, "x");
    assert.deepEqual([A, B, C, MCP_NAME, MCP_TOOLS], ["a", "b", undefined, "docs", "x,y"]);
  });
  assert.equal(await callTool(server, "x"), 401);
});

Deno.test("a broker program gets its token and secrets, and one that dies says why", async () => {
  const toml = `${BROKER}bin = "./serve"\n[[capabilities.secret]]
name = "TRACKER_TOKEN"\ncontext = "broker"\nsystem = "tracker"\nscope = "comments"`;
  await using agent = await openScript(WAITING_SCRIPT, toml, {
    files: { "pack/serve": `#!/bin/sh\nexec ${program("fake_mcp.ts")}\n` },
    env,
  });
  await duringTurn(agent, async (server) => {
    const { BROKER_TOKEN, TRACKER_TOKEN } = await callTool(server, "x");
    assert.deepEqual([BROKER_TOKEN, TRACKER_TOKEN], [server.token, env.TRACKER_TOKEN]);
  });
  assert.doesNotMatch(agent.read("pack/workspace/env"), /made-up/);
  agent.write({ "pack/serve": "#!/bin/sh\necho no config >&2; exit 4\n" });
  await agent.reopen();
  const { ending, note } = await agent.turn();
  assert.equal(ending, "fatal");
  assert.match(note, /"broker" did not start: exit 4.*no config/);
});
