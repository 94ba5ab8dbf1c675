import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ADMIN_TOKEN, startController } from "../../../support/controller.ts";
import { BASE_ENV, CRUCIBLE, crucible } from "../../../support/mod.ts";
import { PACK, SLOW_PACK } from "../crux/pack.ts";

async function connect(transport) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  const call = (name, input) => client.callTool({ name: `crucible_${name}`, arguments: input });
  const text = async (...args) => (await call(...args)).content[0].text;
  const json = async (name, input) => JSON.parse(await text(name, { ...input, json: true }));
  return { client, call, text, json, [Symbol.asyncDispose]: () => client.close() };
}

Deno.test("the controller's commands are MCP tools", async (t) => {
  await using server = await startController();
  const overHttp = (headers) =>
    connect(
      new StreamableHTTPClientTransport(new URL("/mcp", server.url), { requestInit: { headers } }),
    );
  const env = { CONTROLLER_URL: server.url, CONTROLLER_API_TOKEN: ADMIN_TOKEN };
  const [command, ...args] = [...CRUCIBLE, "crux", "mcp"];
  await using http = await overHttp(server.admin.headers);
  await using stdio = await connect(
    new StdioClientTransport({ command, args, env: { ...BASE_ENV, ...env } }),
  );
  await server.admin.upload("demo", PACK);
  await server.admin.upload("slow", SLOW_PACK);
  const run = await http.json("launch", { id: "demo", max_cost: 1, params: { topic: "moths" } });
  assert.equal((await server.admin.ended(run)).status, "finished");

  await t.step(
    "both transports offer the same tools, and none that shows a credential",
    async () => {
      const { tools } = await http.client.listTools();
      assert.deepEqual((await stdio.client.listTools()).tools, tools);
      const named = (name) => tools.find((tool) => tool.name === `crucible_${name}`);
      assert.equal(named("playbook_runs").annotations.readOnlyHint, true);
      assert.equal(named("launch").annotations.readOnlyHint, false);
      assert.equal(named("key_create"), undefined);
      assert.match(await http.text("key_create", { name: "x" }), /^error: there is no tool/);
    },
  );

  for (const [name, mcp] of Object.entries({ http, stdio })) {
    await t.step(`${name}: a result is crux's text, or the API's JSON`, async () => {
      const { stdout } = await crucible(["crux", "run", run.id], { env });
      assert.equal(`${await mcp.text("run", { id: run.id })}\n`, stdout);
      assert.deepEqual(
        await mcp.json("run", { id: run.id }),
        await server.admin.get(`/runs/${run.id}`),
      );
      assert.match(await mcp.text("graph", { id: run.id, mermaid: true }), /^flowchart/);
    });

    await t.step(`${name}: files come as text, in pieces, or as base64`, async () => {
      const read = async (key, offset) =>
        (await mcp.call("run_file", { id: run.id, key: `write/${key}`, offset })).content;
      assert.match(await mcp.text("run_files", { id: run.id }), /write\/a b\/é\.txt/);
      assert.deepEqual(await read("a b/é.txt"), [{ type: "text", text: "héllo\x1b[2J\n" }]);
      assert.equal((await read("raw.bin"))[0].resource.blob, "/wD+");
      const [first, more] = await read("long.txt");
      const [second, ...none] = await read("long.txt", Number(/\d+/.exec(more.text)));
      assert.deepEqual([first.text + second.text, none], [`x${"é".repeat(40_000)}`, []]);
    });

    await t.step(`${name}: a failure is a result that starts with "error:"`, async () => {
      const failures = [
        ["run", { id: "none" }, /^error: 404 there is no run/],
        ["run", {}, /^error: 422 .*\n {2}id: is required/],
        ["launch", { id: "demo", max_cost: -1 }, /^error: 422 .*\n {2}max_cost: /],
        ["runs", { limt: 1 }, /limt: is not an argument.*limit/],
      ];
      for (const [tool, input, expected] of failures) {
        const { isError, content } = await mcp.call(tool, input);
        assert.ok(isError);
        assert.match(content[0].text, expected);
      }
    });
  }

  await t.step("a run is rerun from a task, and another is cancelled", async () => {
    const again = await server.admin.ended(
      await stdio.json("rerun", { id: run.id, from: ["last"] }),
    );
    assert.deepEqual(again.tasks.map(({ reused_from }) => Boolean(reused_from)), [true, false]);
    const slow = await server.admin.launch("slow");
    await http.call("cancel", { key: slow.key });
    assert.equal((await server.admin.ended(slow)).status, "cancelled");
  });

  await t.step("/mcp has the API's guards and rights", async () => {
    await assert.rejects(overHttp({}), { code: 401 });
    await assert.rejects(overHttp({ authorization: "Bearer wrong" }), { code: 401 });
    await assert.rejects(overHttp({ ...server.admin.headers, origin: "https://other.example" }), {
      code: 403,
    });
    await using outsider = await overHttp((await server.signIn("ana")).headers);
    assert.equal(await outsider.text("runs"), "none");
    assert.match(await outsider.text("cancel", { key: run.key }), /^error: 404/);
    assert.match(await outsider.text("playbook_delete", { id: "demo" }), /^error: 404/);
    assert.match(await outsider.text("user_remove", { login: "ana" }), /^error: 403 .*rule: /);
  });
});
