// The loop on the api harness, with a scripted model on loopback.

import assert from "node:assert/strict";
import { fakeModel } from "../../../support/fake_model.ts";
import { admit } from "../../../../engine/lanes/research/mod.ts";
import { inTurn, pack, rows } from "./support.ts";

function apiPack(model, { models = ["m"], ...options } = {}) {
  const folder = pack({
    ...options,
    agentKeys: `api = { url = "${model.url}" }
models = ${JSON.stringify(models)}
prices = { m = { input = 1, output = 1 }, idle = { input = 1, output = 1 } }`,
  });
  const text = folder.read("crucible.toml").replace(
    /"command"\nagent_cmd.*/,
    '"local"\nharness = "api"',
  );
  folder.write({ "crucible.toml": text });
  return folder;
}

const valueIn = (prompt) => Number(/\nvalue\n```\n(\d+)/.exec(prompt)[1]);
const setTo = (value) => ({ text: `Try ${value}\n\nvalue\n\`\`\`\n${value}\n\`\`\`` });

Deno.test("each candidate is one call, which sees the goal and the files that may change", async () => {
  await using model = fakeModel(({ prompt }) => setTo(valueIn(prompt) + 1), { toolless: true });
  await using folder = apiPack(model, {
    judgeKeys: 'edit = ["value"]',
    files: { "seed/other": "not shown" },
  });
  const result = await folder.run({ iterations: 3 });
  assert.deepEqual(
    rows(result).map(({ decision, note }) => [decision, note]),
    [["keep", "Try 1"], ["keep", "Try 2"], ["keep", "Try 3"]],
  );
  assert.equal(result.state.spent, 3 * 0.00125);
  assert.equal(model.requests.length, 3);
  for (const { prompt, prompts } of model.requests) {
    assert.ok(prompt.includes("Raise the value.") && !prompt.includes("not shown"));
    assert.equal(prompts.length, 1);
  }
});

Deno.test("with no `edit`, marked files are the ones shown, and the judge never is", async () => {
  await using model = fakeModel(() => ({ text: "I have no idea." }), { toolless: true });
  const marked = "# EVOLVE-BLOCK-START\na\n# EVOLVE-BLOCK-END\n";
  for (const [files, shown] of [[{}, ["value"]], [{ "seed/src/a.py": marked }, ["src/a.py"]]]) {
    await using folder = apiPack(model, { files });
    const [row] = rows(await folder.run({ iterations: 1 }));
    assert.match(row.note, /the reply was not applied: it has no edit/);
    const listing = model.requests.at(-1).prompts[0].split("## Files")[1];
    assert.deepEqual([...listing.matchAll(/\n\n(.+)\n```/g)].map(([, path]) => path), shown);
  }
});

Deno.test("of several models, the one that gains gets the turns, also after a resume", async () => {
  const reply = ({ prompt, body }) => setTo(body.model === "m" ? valueIn(prompt) + 1 : -1);
  await using model = fakeModel(reply, { toolless: true });
  await using folder = apiPack(model, { models: ["idle", "m"] });
  await folder.run({ iterations: 3 });
  const result = await folder.run({ resume: true, iterations: 6 });
  assert.deepEqual(rows(result).map(({ model }) => model), ["idle", "m", "m", "m", "m", "m"]);

  await using unpriced = apiPack(model, { models: ["m", "other"] });
  await assert.rejects(unpriced.run({ maxCost: 1 }), /no price is known for the model other/);
});

Deno.test("an agent with tools is held to the marked regions too", async () => {
  await using folder = pack({
    agent: inTurn(
      "echo x >> a.py; echo 5 > value",
      "sed s/^a/b/ a.py > b; mv b a.py; echo 1 > value",
    ),
    judgeKeys: 'edit = ["a.py", "value"]',
    files: { "seed/a.py": "# EVOLVE-BLOCK-START\na\n# EVOLVE-BLOCK-END\n" },
  });
  const [strayed, stayed] = rows(await folder.run({ iterations: 2 }));
  assert.match(strayed.note, /changed a.py outside EVOLVE-BLOCK-START/);
  assert.equal(stayed.decision, "keep");
});

Deno.test("a step is shown its parent's files and output, and no file that it cannot use", async () => {
  await using model = fakeModel(({ prompt }) => setTo(valueIn(prompt) + 1), { toolless: true });
  await using folder = apiPack(model, {
    cloned: "",
    judge:
      `v=$(cat value); echo "{\\"valid\\": true, \\"score\\": $((v == 2 ? 9 : 5 - v)), \\"output\\": \\"saw $v\\"}"`,
    judgeKeys: 'edit = ["value"]',
    tables: '[search]\nstrategy = "adaptive"\n',
  });
  const { best } = (await folder.run({ iterations: 7 })).state.loop;
  assert.deepEqual([best.score, best.move], [9, "step"]);
  const { prompt } = model.requests[best.iter - 1];
  assert.match(prompt, /not the best\. [^]*saw 1\n[^]*\nvalue\n```\n1\n/);
  assert.doesNotMatch(prompt, /\.md|\.json|\.diff|commit|HEAD/);
});

const ADAPTIVE = { cloned: "", tables: '[search]\nstrategy = "adaptive"\n' };
const writing = (files) => ({
  text: Object.entries(files).map(([path, text]) => `${path}\n\`\`\`\n${text}\n\`\`\`\n`).join(
    "\n",
  ),
});

Deno.test("an adaptive run that is paused, stopped or finished has the kept files in place", async () => {
  const values = [5, 1, 2, 3, 4];
  const reply = () =>
    writing({
      value: values[model.requests.length - 1],
      ...model.requests.length > 1 && { [`new${model.requests.length}`]: "x" },
    });
  await using model = fakeModel(reply, { toolless: true });
  await using api = apiPack(model, ADAPTIVE);
  const steps = values.map((value, at) => `echo ${value} >value${at ? `; touch new${at}` : ""}`);
  await using script = pack({ ...ADAPTIVE, agent: inTurn(...steps) });
  for (const p of [api, script]) {
    const seen = [];
    const look = () => seen.push([p.value(), p.git("status", "-s")]);
    const onEvent = ({ kind, iter, phase }) => {
      const input = kind === "iteration_finished" && { 2: "pause", 3: "stop" }[iter];
      if (input) admit(p.path("state"), { input });
      if (kind !== "phase" || phase !== "paused") return;
      look();
      p.write({ "workspace/stray": "left by someone who looked around" });
      admit(p.path("state"), { input: "resume" });
    };
    assert.equal((await p.run({ iterations: 5, onEvent })).outcome, "stopped");
    look();
    const result = await p.run({ resume: true });
    look();
    assert.deepEqual([result.outcome, ...seen], ["finished", [5, ""], [5, ""], [5, ""]]);
    assert.deepEqual(rows(result).map(({ score }) => score), values);
    for (const { paths } of rows(result)) assert.ok(!paths.includes("stray"));
  }
});

Deno.test("a file that a reply adds, ignored or not, neither reaches nor blocks a later one", async () => {
  const replies = [
    { value: -1, "lib/new.py": "a" },
    { value: 1, "lib/new.py": "b" },
    { value: 7, "out.log": "a" },
    { value: 8, "out.log": "b" },
    { value: 9, ".gitignore": "*.log\nhidden.txt", "hidden.txt": "a" },
    { value: 2 },
  ];
  await using model = fakeModel(() => writing(replies[model.requests.length - 1]), {
    toolless: true,
  });
  await using p = apiPack(model, { ...ADAPTIVE, files: { "seed/.gitignore": "*.log\n" } });
  const found = rows(await p.run({ iterations: replies.length }));
  assert.deepEqual(found.map(({ score }) => score), [-1, 1, null, null, null, 2]);
  for (const { note } of found.slice(2, 5)) assert.match(note, /Git ignores (out.log|hidden)/);
  assert.equal(model.requests.length, replies.length);
  assert.deepEqual([found[1].paths, found[5].paths], [["lib/new.py", "value"], ["value"]]);
  assert.ok(!p.exists("workspace/out.log") && !p.exists("workspace/hidden.txt"));
});
