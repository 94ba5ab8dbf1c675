// The loop on the api harness, with a scripted model on loopback.

import assert from "node:assert/strict";
import { fakeModel } from "../../../support/fake_model.ts";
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
