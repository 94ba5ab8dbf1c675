import assert from "node:assert/strict";
import { callTool, playbook } from "../support/fake_harness.ts";
import { crucible, events, scratch, startCrucible, until } from "../support/mod.ts";

const AGENT = `backend = "command"
agent_cmd = '''
env >"$PACK/agent-env"; echo "$BROKER_URL $BROKER_TOKEN" >"$PACK/next"; mv "$PACK/next" "$PACK/server"
until [ -e "$PACK/go" ]; do sleep 0.02; done; echo '{}' >PLAN_TASK_RESULT.json
'''
[agent.broker]
enabled = true
bind = "127.0.0.1:0"
[agent.broker.commands.deploy]
run = 'echo "$DEPLOY_KEY $CRUCIBLE_OUTPUT_TARGET" >>deployed'
secrets = ["deploy-key"]
output = "deploy"
[[secret]]
name = "deploy-key"
[outputs.deploy]
count = 1
target = { fixed = "staging/web" }`;
const TASKS = `task = command(name = "task", run = 'env >"$PACK/task-env"')
work = agent(name = "work", prompt = "Work.", depends_on = [task])`;

Deno.test("T4: a broker's secret reaches its command alone, and [outputs] holds across a crash", async () => {
  await using pack = scratch(playbook(AGENT, TASKS));
  const options = { cwd: pack.dir, env: { PACK: pack.dir, DEPLOY_KEY: "made-up-deploy-key" } };
  const deploy = async (run) => {
    await Promise.race([
      until(() => pack.exists("server")),
      run.done.then(({ stderr }) => assert.fail(stderr)),
    ]);
    const [url, token] = pack.read("server").trim().split(" ");
    Deno.removeSync(pack.path("server"));
    return (await callTool({ url, token }, "deploy")).status;
  };
  await using first = startCrucible(["plan", "run"], options);
  assert.equal(await deploy(first), "ok");
  await first.kill("SIGKILL");
  await using second = startCrucible(["plan", "run", "--resume"], options);
  assert.equal(await deploy(second), "refused");
  pack.write({ go: "" });
  assert.equal((await second.done).code, 0);
  assert.equal(pack.read("deployed"), "made-up-deploy-key staging/web\n");
  assert.doesNotMatch(pack.read("agent-env") + pack.read("task-env"), /made-up/);
  assert.equal(events(pack.path("state"), "output_refused")[0].output_kind, "deploy");
});

Deno.test("plan exposure lists limits, secrets and tools, without values and without running anything", async () => {
  await using pack = scratch(playbook(AGENT, TASKS));
  const { stdout } = await crucible(["plan", "exposure", "--pr-repo", "acme/web"], {
    cwd: pack.dir,
    env: { DEPLOY_KEY: "made-up-deploy-key" },
  });
  const { outputs, secrets, broker } = JSON.parse(stdout);
  const limits = Object.fromEntries(
    outputs.map(({ kind, count, target }) => [kind, [count, target]]),
  );
  assert.deepEqual(limits.deploy, [1, { fixed: "staging/web" }]);
  assert.deepEqual(limits["draft-pr"], [2, { fixed: "acme/web" }]);
  assert.deepEqual(limits["image-push"], [100, null]);
  assert.deepEqual(secrets, [{ name: "deploy-key", env: "DEPLOY_KEY", context: "broker" }]);
  assert.equal(broker.tools[0].name, "deploy");
  assert.deepEqual([stdout.includes("made-up"), pack.exists("workspace")], [false, false]);
});
