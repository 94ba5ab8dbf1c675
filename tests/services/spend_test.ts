// For every real harness, the tokens that Crucible counts are those that the scripted model served:
// by the harness's own account, and by the meter's.

import assert from "node:assert/strict";
import { binding, openTestAgent } from "../engine/host/agents/support.ts";
import { fakeModel, meteredModel } from "../support/fake_model.ts";
import { CODEX_CONFIG, INSTALL, offlineEnv, PROTOCOLS } from "./support/harnesses.ts";

const CHILD = "You are the subagent.";
const SUBAGENT_TOOL = /^(Agent|Task|task|spawn_agent|delegate_task)$/;
const SUBAGENT_ARGS = {
  claude: {
    description: "Help",
    prompt: CHILD,
    subagent_type: "general-purpose",
    run_in_background: true,
  },
  codex: { message: CHILD, task_name: "help" },
  opencode: { description: "Help", prompt: CHILD, subagent_type: "general" },
  hermes: { goal: CHILD },
};
/** More than any of them lets a conversation grow to. */
const FULL = 990_000;

/** Small enough for this short conversation to have something to summarise. */
const HOME = {
  "home/.codex/config.toml": CODEX_CONFIG,
  "home/.pi/agent/settings.json": JSON.stringify({
    compaction: { keepRecentTokens: 1 },
    retry: { baseDelayMs: 1 },
  }),
  "home/.config/opencode/opencode.json": JSON.stringify({
    provider: {
      crucible: { models: { "fake-model": { limit: { context: 200_000, output: 8192 } } } },
    },
  }),
  "home/.hermes/config.yaml": "compression: { protect_first_n: 0, protect_last_n: 1 }\n",
};

for (const name of Object.keys(INSTALL)) {
  Deno.test(`M: ${name} is charged for subagents, a summary, a retry and a resumed session`, async () => {
    const long = (letter) => ({ shell: `seq -f '${letter} %g' 1500` });
    const steps = [
      { status: 529 },
      (tools) => {
        const tool = tools.find((tool) => SUBAGENT_TOOL.test(tool));
        return tool ? { tool, args: SUBAGENT_ARGS[name] } : long("a");
      },
      ...[..."bcd"].map(long),
      { ...long("e"), input: FULL },
      { shell: "echo worked >file" },
    ];
    let [children, summaries] = [0, 0];
    const idle = Promise.withResolvers();
    await using model = fakeModel(async ({ prompts, tools, body }) => {
      // Only claude offers its tools when it asks for a summary.
      if (/create a detailed summary/.test(JSON.stringify(body.messages?.slice(-2)))) {
        summaries++;
        return { text: "A summary." };
      }
      if (prompts.join().includes(CHILD) && !prompts.join().includes("Work.")) {
        children++;
        // It outlasts its parent's answer, so that claude gives a second result.
        if (name === "claude") await idle.promise;
        return { text: "Helped.", input: 7000 };
      }
      const step = steps.shift() ?? { text: "Done." };
      return typeof step === "function" ? step(tools) : step;
    });
    await using meter = meteredModel(model);
    const price = { input: 1, output: 1 };
    const env = {
      ...offlineEnv(model),
      PATH: [...await INSTALL[name](), "/usr/bin:/bin"].join(":"),
      CRUCIBLE_INFERENCE: binding({
        protocol: PROTOCOLS[name],
        url: meter.url,
        model: "fake-model",
        price,
      }),
    };
    await using agent = await openTestAgent(`harness = "${name}"`, { files: HOME, env });

    const counted = { input: 0, output: 0, cache_read: 0 };
    let usd = 0;
    for (const [turn, prompt] of ["Work.", "Go on."].entries()) {
      const result = await agent.turn({
        prompt,
        effort: "max",
        session: { name: "s", turn },
        onEvent: ({ text }) => text === "Done." && idle.resolve(),
        timeoutMs: 120_000,
      });
      assert.deepEqual([result.ending, result.note, result.costUnknown], ["done", "", false]);
      assert.deepEqual(result.events.filter(({ text }) => /new conversation/.test(text)), []);
      const tokens = result.events.findLast(({ kind }) => kind === "tokens");
      for (const kind in counted) counted[kind] += tokens[kind];
      usd += result.usd;
      assert.deepEqual(counted, model.served);
      assert.deepEqual(meter.counted(), model.served);
    }
    assert.equal(Math.round(usd * 1e6), counted.input + counted.output + counted.cache_read);
    assert.equal(agent.read("pack/workspace/file"), "worked\n");
    if (name === "codex") assert.equal(model.requests[0].body.reasoning.effort, "max");
    assert.equal(children > 0, name === "claude", "only claude reports its subagents");
    assert.ok(
      summaries > 0 || model.asides.some(({ body }) => /summar/i.test(JSON.stringify(body))),
    );
  });
}
