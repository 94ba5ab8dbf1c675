// Every operation of the table, tried by every actor. An operation's sample goes in samples/.

import assert from "node:assert/strict";
import { mcpTools } from "../../../../controller/api/mcp/tools.ts";
import { changesSomething, pathFields } from "../../../../controller/api/operations/operation.ts";
import { OPERATIONS } from "../../../../controller/api/operations/table.ts";
import { sql } from "../../../../controller/base/store/sql.ts";
import { SAMPLES } from "./samples.ts";
import { overHttp, overMcp } from "./transports.ts";
import { ACTORS } from "./who.ts";
import { openWorld, populate } from "./world.ts";

const STRANGERS = ["outsider", "other_run", "removed", "anonymous"];
const TOOLS = new Map([...mcpTools(OPERATIONS)].map(([name, { entry }]) => [entry, name]));
/** `ONLY=secret deno test ...` tries the operations whose name matches. */
const sampled = OPERATIONS.filter(({ name }) =>
  SAMPLES[name] && name.match(Deno.env.get("ONLY") ?? "")
);

Deno.test("every operation has a sample in tests/controller/api/operations/samples", () => {
  const names = OPERATIONS.map(({ name }) => name);
  assert.deepEqual(names.filter((name) => !SAMPLES[name]), [], "these have no sample");
  assert.deepEqual(Object.keys(SAMPLES).filter((name) => !names.includes(name)), []);
});

Deno.test("each operation answers each actor as documented, over HTTP and MCP", async (t) => {
  await using world = await openWorld();
  const before = await outsidersView(world);
  await populate(world);

  await t.step("all that a team has and does changes nothing that an outsider sees", async () => {
    assert.deepEqual(await outsidersView(world), before);
  });

  for (const entry of sampled) {
    await t.step(entry.name, async () => {
      const sample = SAMPLES[entry.name];
      const { as, url } = world;
      const transports = {
        HTTP: async (actor, input) => overHttp(as[actor], entry, input, await sample.body?.(world)),
        ...TOOLS.has(entry) &&
          { MCP: (actor, input) => overMcp(url, as[actor], TOOLS.get(entry), input) },
      };
      const inputFor = async (actor) => await sample.input?.(world, actor) ?? {};
      const refusedInput = await inputFor("owner");
      for (const [transport, call] of Object.entries(transports)) {
        for (const actor of ACTORS) {
          const may = sample.who.includes(actor);
          const input = may ? await inputFor(actor) : refusedInput;
          const { last } = await world.db.row(sql`select max(id) as last from audit`);
          const reply = await call(actor, input);
          const isChange = reply.status < 300 && changesSomething(entry);
          assert.equal(await isLogged(world, entry, last), isChange, "in the audit log");
          const said = `${actor} over ${transport} got ${reply.status}: ${
            reply.text.slice(0, 300)
          }`;
          if (may) {
            assert.ok(sample.status ? reply.status === sample.status : reply.status < 300, said);
          } else checkRefusal(actor, reply, said);
          if (STRANGERS.includes(actor)) checkDiscretion(world, input, reply, said);
        }
        if (!sample.open) await checkHidden(world, entry, refusedInput, call);
      }
    });
  }
  assert.deepEqual(world.errors, []);
});

async function isLogged({ db }, { name }, after) {
  const entries = await db.rows(
    sql`select operation, allowed from audit where id > ${after} order by id limit 50`,
  );
  return entries.some(({ operation, allowed }) => operation === name && allowed);
}

function checkRefusal(actor, { status, text }, said) {
  const statuses = ["removed", "anonymous"].includes(actor) ? [401] : [403, 404];
  assert.ok(statuses.includes(status), said);
  if (status === 403) assert.match(text, /\(rule: [\w-]+\)/, said);
}

function checkDiscretion({ secrets }, input, { text }, said) {
  const given = Object.values(input).filter((value) => typeof value === "string" && value);
  const rest = given.flatMap((value) => [value, value.split(":").at(-1)])
    .reduce((text, value) => text.replaceAll(value, ""), text);
  for (const secret of secrets) assert.ok(!rest.includes(secret), `${secret} leaks: ${said}`);
}

/** An outsider is told of the team's things exactly what they are told of things that are not. */
async function checkHidden({ secrets }, entry, input, call) {
  const field = [...pathFields(entry), ...Object.keys(input)].find((name) =>
    secrets.has(input[name])
  );
  if (!field) return;
  const absent = input[field].replace(/.{4}$/, "0000");
  const real = await call("outsider", input);
  const made = await call("outsider", { ...input, [field]: absent });
  assert.deepEqual({ ...real, text: real.text.replaceAll(input[field], absent) }, made);
}

/** Every list, count and total that takes no input. */
async function outsidersView({ as }) {
  const view = {};
  for (const entry of sampled) {
    const { who, input } = SAMPLES[entry.name];
    if (entry.method !== "GET" || input || !who.includes("outsider")) continue;
    view[entry.name] = await overHttp(as.outsider, entry, {});
  }
  return view;
}
