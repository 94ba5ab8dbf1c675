// The acp harness with real agents, with made-up keys, against scripted models on loopback.

import assert from "node:assert/strict";
import { join } from "node:path";
import { playbook } from "../support/fake_harness.ts";
import { fakeModel } from "../support/fake_model.ts";
import { BASE_ENV, crucible, events, gitRepo, scratch } from "../support/mod.ts";
import { INSTALL, OFFLINE_ENV } from "./support/harnesses.ts";
import { apt, conda, npm } from "./support/install.ts";

await apt("bubblewrap");

const KEY = "made-up-model-key";
const result = (json) => ({ shell: `echo '${json}' >PLAN_TASK_RESULT.json` });

for (const backend of ["sandbox", "local"]) {
  Deno.test(`opencode, ${backend}: a session with a broker tool, paid for in full`, () =>
    opencodeSession(backend));
}

async function opencodeSession(backend) {
  await using model = fakeModel(({ prompt, results }) => {
    const steps = prompt.includes("Draft it.")
      ? [{ tool: "ping" }, { shell: "env >seen" }, result("{}")]
      : [result('{"words": 1}')];
    return steps[results.length] ?? { text: "Done." };
  });
  const options = { baseURL: "{env:OPENAI_BASE_URL}", apiKey: "{env:OPENAI_API_KEY}" };
  const provider = { npm: "@ai-sdk/openai-compatible", options, models: { other: {}, fake: {} } };
  const config = { enabled_providers: ["own"], provider: { own: provider } };
  const env = { ...OFFLINE_ENV, OPENCODE_CONFIG_CONTENT: JSON.stringify(config) };
  await using home = scratch();
  await using pack = scratch(playbook(
    `backend = "${backend}"\nharness = "acp"\nmodel = "fake"\nprices.fake = { input = 3, output = 15, cache_read = 0.3 }
acp = { command = "opencode acp", sessions = "~/.local/share/opencode" }
[agent.env]\n${Object.entries(env).map(([name, text]) => `${name} = '${text}'`).join("\n")}
[agent.broker]\nenabled = true\nbind = "127.0.0.1:0"\ncommands.ping.run = "echo pong"`,
    `draft = agent(name = "draft", prompt = "Draft it.", session = "s")
polish = agent(name = "polish", prompt = "Polish it.", session = "s", depends_on = [draft])`,
  ));
  const { code, stdout, stderr } = await crucible(["plan", "run", "--max-cost", "1"], {
    cwd: pack.dir,
    env: {
      HOME: home.dir,
      PATH: [...await INSTALL.opencode(), BASE_ENV.PATH].join(":"),
      OPENAI_BASE_URL: `${model.url}/v1`,
      OPENAI_API_KEY: KEY,
    },
  });
  assert.equal(code, 0, stdout + stderr);
  const rows = events(pack.path("state"), "task_result");
  assert.deepEqual(rows[1].output, { words: 1 });
  assert.match(model.requests[1].results[0], /pong/);
  const { key, prompts, body } = model.requests.at(-1);
  assert.deepEqual([key, body.model], [KEY, "fake"]);
  assert.match(prompts.join("\n"), /Draft it[^]*Polish it/);
  assert.equal(pack.read("workspace/seen").includes(KEY), backend === "local");
  const { input, output, cache_read } = model.served;
  // Only the meter sees the call that gives the session its title.
  const unseen = backend === "local"
    ? model.asides.length / (model.asides.length + model.requests.length)
    : 0;
  assert.equal(
    (rows[0].cost_usd + rows[1].cost_usd).toFixed(5),
    ((1 - unseen) * (3 * input + 15 * output + 0.3 * cache_read) / 1e6).toFixed(5),
  );
}

/** Google's protocol. It runs `command`, and then says that it is done. */
function fakeGemini(command) {
  const calls = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    if (!request.url.includes(":streamGenerateContent")) return new Response(null, { status: 404 });
    const { contents } = await request.json();
    calls.push(new URL(request.url).pathname);
    const part = contents.at(-1).parts.some((part) => part.functionResponse)
      ? { text: "Done." }
      : { functionCall: { name: "run_shell_command", args: { command } } };
    const answer = {
      candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
      usageMetadata: { promptTokenCount: 1000, candidatesTokenCount: 50, totalTokenCount: 1050 },
    };
    const headers = { "content-type": "text/event-stream" };
    return new Response(`data: ${JSON.stringify(answer)}\n\n`, { headers });
  });
  const url = `http://127.0.0.1:${server.addr.port}`;
  return { url, calls, [Symbol.asyncDispose]: () => server.shutdown() };
}

Deno.test("Gemini CLI: optimize keeps its gain, with no code or manifest for it", async () => {
  const path = [join(await npm("@google/gemini-cli@0.72.0"), ".bin"), await conda("nodejs=24")];
  await using model = fakeGemini("echo 50 > cost");
  await using home = scratch();
  await using repo = gitRepo({ cost: "100\n", "bench.sh": 'echo "METRIC t=$(cat cost) ms"\n' });
  const agent = ["--harness", "acp", "--agent-cmd", "gemini --acp", "--model", "gemini-2.5-pro"];
  const { code, stdout, stderr } = await crucible(["optimize", ...agent, "--iterations", "1"], {
    cwd: repo.dir,
    env: {
      HOME: home.dir,
      PATH: [...path, BASE_ENV.PATH].join(":"),
      GOOGLE_GEMINI_BASE_URL: model.url,
      GEMINI_API_KEY: KEY,
    },
  });
  assert.equal(code, 0, stdout + stderr);
  assert.match(stdout, /100 -> 50[^]*kept 1 of 1 candidate.* for \$0\.00\d+ of/);
  assert.deepEqual(model.calls.map((path) => path.includes("gemini-2.5-pro")), [true, true]);
});
