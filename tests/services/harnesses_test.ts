// The real harnesses, with made-up keys, against a scripted model on loopback.

import assert from "node:assert/strict";
import { playbook } from "../support/fake_harness.ts";
import { fakeModel } from "../support/fake_model.ts";
import { events } from "../support/mod.ts";
import { CODEX_CONFIG, INSTALL, OFFLINE_ENV, offlineEnv, PROTOCOLS } from "./support/harnesses.ts";
import { apt } from "./support/install.ts";
import { under, userFolder, USERS } from "./support/users.ts";

const KEY = "made-up-model-key";
/** One call of the scripted model, at the price in the binding. */
const CALL_USD = 0.00381;
const OFFLINE = `[agent.env]\n${
  Object.entries(OFFLINE_ENV).map(([k, v]) => `${k} = "${v}"`).join("\n")
}`;
const BROKER = '[agent.broker]\nenabled = true\nbind = "127.0.0.1:0"';
const ONE_TASK = 'work = agent(name = "work", prompt = "Work.")';

async function openPack(name, user, model, files, env) {
  const binding = {
    role: "agent",
    protocol: PROTOCOLS[name],
    url: model.url,
    model: "fake-model",
    key_env: "MODEL_KEY",
    price: { input: 3, output: 15, cache_read: 0.3 },
  };
  const inference = JSON.stringify({ version: 1, bindings: [binding] });
  const folder = await userFolder(user, { "home/.codex/config.toml": CODEX_CONFIG, ...files }, {
    path: await INSTALL[name](),
    env: { ...offlineEnv(model), ...env ?? { MODEL_KEY: KEY, CRUCIBLE_INFERENCE: inference } },
  });
  return { ...folder, events: (kind) => events(folder.path("pack/state"), kind) };
}

const result = (json) => ({ shell: `echo '${json}' >PLAN_TASK_RESULT.json` });
const follow = (steps, results) => steps[results.length] ?? { text: "Done." };

async function playbookWithSession(name, user, backend) {
  await using model = fakeModel(({ prompt, results }) => {
    if (prompt.includes("Draft it.")) {
      const ping = { tool: "ping", args: { word: "hello" } };
      return follow([ping, { shell: "echo draft >>text" }, result("{}")], results);
    }
    return follow([result(prompt.includes("Polish it.") ? "{}" : '{"words": 1}')], results);
  });
  const files = playbook(
    `harness = "${name}"\nbackend = "${backend}"\nreasoning_effort = "high"\ntoolbox_dir = "tools"
disallowed_tools = ["WebFetch"]\n${OFFLINE}\n${BROKER}
[agent.broker.commands.ping]\nrun = 'echo "pong $CRUCIBLE_ARG_WORD"'\nargs = { word = "A word." }`,
    `draft = agent(name = "draft", prompt = "Draft it.", session = "s")
polish = agent(name = "polish", prompt = "Polish it.", session = "s", depends_on = [draft], emits = ["words"], repair = 1)`,
  );
  files["tools/stripes/SKILL.md"] =
    "---\nname: stripes\ndescription: Paints a zebra.\n---\nPaint.\n";
  await using pack = await openPack(name, user, model, under("pack", files));
  const { code, output } = await pack.run("plan", "run", "--max-cost", "1");
  assert.equal(code, 0, output);
  assert.equal(pack.read("pack/workspace/text"), "draft\n");
  const [draft, polish] = pack.events("task_result");
  assert.deepEqual([polish.output, polish.repairs.length], [{ words: 1 }, 1]);
  for (const { cost_usd } of [draft, polish]) {
    assert.equal(cost_usd.toFixed(5), (4 * CALL_USD).toFixed(5));
  }
  assert.ok(
    pack.events("agent").some(({ event }) => event.kind === "tool" && /ping$/.test(event.name)),
  );
  assert.match(model.requests[1].results[0], /pong hello/);
  const { key, prompts, tools, body } = model.requests.at(-1);
  assert.equal(key, KEY);
  assert.match(prompts.join("\n"), /Draft it[^]*Polish it[^]*words/);
  assert.ok(!tools.some((tool) => /webfetch/i.test(tool)));
  assert.match(JSON.stringify(body), /effort":"high"/);
  assert.match(JSON.stringify(body), /Paints a zebra|Skills for this work/);
  assert.equal(pack.read("home/.codex/config.toml"), CODEX_CONFIG);
}

async function scoredLoop(name, user) {
  const values = [5, 8];
  await using model = fakeModel(({ results }) =>
    results.length > 0
      ? follow([{ tool: "measure" }], results.slice(1))
      : { shell: `echo ${values.shift()} >value` }
  );
  const manifest = `[repo]\npath = "."
[workspace]\nsetup_cmd = "mkdir workspace && echo 10 >workspace/value"
[judge]\nmeasure_cmd = 'echo "{\\"valid\\": true, \\"score\\": $(cat value)}"'\ndirection = "lower"
[agent]\ngoal = "Lower the value."\nharness = "${name}"\n${OFFLINE}\n${BROKER}\n`;
  await using pack = await openPack(name, user, model, { "pack/crucible.toml": manifest });
  const { code, output } = await pack.run("--manifest", "crucible.toml", "--iterations", "2");
  assert.equal(code, 0, output);
  const rows = pack.events("row").slice(1).map(({ row }) => [row.decision, row.score]);
  assert.deepEqual(rows, [["keep", 5], ["discard", 8]]);
  assert.equal(pack.read("pack/workspace/value"), "5\n");
  assert.match(model.requests.at(-1).results[1], /"score\\?":8/);
}

for (const name of Object.keys(INSTALL)) {
  for (const user of USERS) {
    Deno.test(`${name} runs a playbook with a session, a repair and an MCP call as ${user}`, () =>
      playbookWithSession(name, user, "local"));
    Deno.test(`${name} runs a scored loop as ${user}`, () => scoredLoop(name, user));
  }
  const user = USERS.at(-1);

  Deno.test(`${name} runs that playbook under bubblewrap`, async () => {
    await apt("bubblewrap");
    await playbookWithSession(name, user, "sandbox");
  });

  Deno.test(`M2: ${name} is ended when a turn that would never finish passes the ceiling`, async () => {
    await using model = fakeModel(({ results }) => ({ shell: `sleep 1; echo ${results.length}` }));
    const files = under("pack", playbook(`harness = "${name}"`, ONE_TASK));
    await using pack = await openPack(name, user, model, files);
    const { code, output } = await pack.run("plan", "run", "--max-cost", "0.005");
    assert.notEqual(code, 0, output);
    assert.ok(pack.events("task_result")[0].cost_usd > 0.005, output);
  });

  Deno.test(`M2: confined, ${name} gets no model call past the ceiling, however fast it asks`, async () => {
    await apt("bubblewrap");
    await using model = fakeModel(({ results }) => ({ shell: `echo ${results.length}` }));
    const files = under("pack", playbook(`harness = "${name}"\nbackend = "sandbox"`, ONE_TASK));
    await using pack = await openPack(name, user, model, files);
    const { code, output } = await pack.run("plan", "run", "--max-cost", `${2.5 * CALL_USD}`);
    assert.equal(code, 3, output);
    // A title may be asked for while another call is under way.
    assert.ok(model.requests.length <= 3, `${model.requests.length} calls`);
    const calls = model.requests.length + model.asides.length;
    assert.ok(calls >= 3);
    const [{ cost_usd, ceiling }] = pack.events("task_result");
    assert.deepEqual([cost_usd.toFixed(5), ceiling], [
      (calls * CALL_USD).toFixed(5),
      "budget_ceiling",
    ]);
  });

  Deno.test(`M4: ${name} is not left to retry a bad key`, async () => {
    await using model = fakeModel(() => ({ status: 401 }));
    const files = under("pack", playbook(`harness = "${name}"`, ONE_TASK));
    await using pack = await openPack(name, user, model, files);
    const { code, output } = await pack.run("plan", "run", "--max-cost", "1");
    assert.notEqual(code, 0);
    assert.match(output, /401/);
    assert.ok(model.requests.length <= 6, `${model.requests.length} requests`);
  });

  Deno.test(`check finds that ${name} is not logged in`, async () => {
    const files = under("pack", playbook(`harness = "${name}"`, ONE_TASK));
    await using pack = await openPack(name, user, {}, files, {});
    const { code, output } = await pack.run("check");
    assert.notEqual(code, 0);
    assert.match(output, /not logged in/);
  });
}

for (const backend of ["local", "sandbox"]) {
  Deno.test(`claude and codex use the user's own login and settings on the ${backend} backend`, async () => {
    await apt("bubblewrap");
    await using model = fakeModel(({ results }) => follow([result("{}")], results));
    const claudeEnv = { ...OFFLINE_ENV, ANTHROPIC_BASE_URL: model.url };
    const home = {
      "home/.claude/settings.json": JSON.stringify({ env: claudeEnv, apiKeyHelper: `echo ${KEY}` }),
      "home/.codex/auth.json": JSON.stringify({ auth_mode: "apikey", OPENAI_API_KEY: KEY }),
      "home/.codex/config.toml": `model_provider = "own"\n${CODEX_CONFIG}[model_providers.own]
name = "own"\nbase_url = "${model.url}/v1"\nrequires_openai_auth = true\n`,
    };
    // The default models, so that claude's own figure and the price table are what count.
    for (const [name, usd] of [["claude", 0.0127], ["codex", 0.01016]]) {
      const files = playbook(`harness = "${name}"\nbackend = "${backend}"`, ONE_TASK);
      await using pack = await openPack(name, USERS.at(-1), model, {
        ...home,
        ...under("pack", files),
      }, {});
      const { code, output } = await pack.run("plan", "run", "--max-cost", "1");
      assert.equal(code, 0, output);
      assert.deepEqual([model.requests.at(-1).key, pack.events("task_result")[0].cost_usd], [
        KEY,
        usd,
      ]);
      for (const [path, text] of Object.entries(home)) assert.equal(pack.read(path), text);
    }
  });
}

Deno.test("M: a second harness that a confined turn starts is charged to that turn", async () => {
  await apt("bubblewrap");
  await using model = fakeModel(({ prompt, results }) =>
    prompt.includes("Help.") ? { text: "Helped." } : follow([
      { shell: "env -u CLAUDECODE claude --model fake-model -p Help. </dev/null" },
      result("{}"),
    ], results)
  );
  const files = under("pack", playbook('harness = "claude"\nbackend = "sandbox"', ONE_TASK));
  await using pack = await openPack("claude", USERS.at(-1), model, files);
  const { code, output } = await pack.run("plan", "run", "--max-cost", "1");
  assert.equal(code, 0, output);
  assert.match(model.requests.at(-1).results[0], /Helped/);
  const calls = model.requests.length + model.asides.length;
  assert.equal(pack.events("task_result")[0].cost_usd.toFixed(5), (calls * CALL_USD).toFixed(5));
});

Deno.test("M2: a confined turn gets no model call once another has passed the ceiling", async () => {
  await apt("bubblewrap");
  const [cheapIsBusy, dearIsAsking] = [Promise.withResolvers(), Promise.withResolvers()];
  await using model = fakeModel(async ({ prompt, results }) => {
    if (prompt.includes("Cheap.")) {
      await dearIsAsking.promise;
      // By then this answer is counted, while the run is still under its ceiling.
      setTimeout(cheapIsBusy.resolve, 500);
      return { shell: "sleep 3" };
    }
    if (!prompt.includes("Dear.")) return follow([result("{}")], results);
    dearIsAsking.resolve();
    await cheapIsBusy.promise;
    return { shell: "true", input: 400_000 };
  });
  const tasks = `${ONE_TASK}
cheap = agent(name = "cheap", prompt = "Cheap.", isolated = True, depends_on = [work])
dear = agent(name = "dear", prompt = "Dear.", isolated = True, depends_on = [work])`;
  const files = under("pack", playbook('harness = "claude"\nbackend = "sandbox"', tasks));
  await using pack = await openPack("claude", USERS.at(-1), model, files);
  const { code, output } = await pack.run("plan", "run", "--max-cost", "1");
  assert.equal(code, 3, output);
  assert.equal(model.requests.filter(({ prompt }) => prompt.includes("Cheap.")).length, 1);
  const ceilings = pack.events("task_result").map(({ ceiling }) => ceiling);
  assert.deepEqual(ceilings, [undefined, "budget_ceiling", "budget_ceiling"]);
});
