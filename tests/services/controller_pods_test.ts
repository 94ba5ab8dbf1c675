import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { AWKWARD, counterPack } from "../engine/remote/cluster/support.ts";
import { client, playbookFiles } from "../support/controller.ts";
import { until } from "../support/mod.ts";
import { pipelineWorld, REPO } from "../support/pipeline.ts";
import { scopeAgent } from "../support/scope_agent.ts";
import { deployController } from "./support/deployed.ts";
import { NODE_IP, podsTest } from "./support/kubelet.ts";
import { installKubernetes } from "./support/kubernetes.ts";
import { startRelay } from "./support/relay.ts";

const RUNS = "--namespace=crucible-runs";
const [CANARY, FILE_CANARY] = ["canary-$(HOME)-81d4c6", "canary-in-a-file-30be7a"];
const HOLD = "touch /tmp/held; until [ -e /tmp/go ]; do sleep 0.2; done";

const NOTES = playbookFiles(
  `
params = {"topic": {"type": "string", "required": True}}
scan = command(name = "scan", run = "sh scan.sh")
write = agent(name = "write", prompt = "Write.", depends_on = [scan], emits_files = ["page"])
ship = command(name = "ship", run = "sh ship.sh", depends_on = [write])
workflow(type = "playbook", tasks = [scan, write, ship], result = ship)`,
  {
    "scan.sh": `echo "$API $(cat /etc/acme/key)" >&2
      [ "$API" = '${CANARY}' ] || exit 1; printf '%s\\n' "$CRUCIBLE_INPUTS"`,
    "agent.sh": `${HOLD}; echo written >page; echo {} >PLAN_TASK_RESULT.json
      echo '{"kind": "result", "subtype": "success", "cost_usd": 0.25}'`,
    "ship.sh": `test -f page && echo "{\\"bytes\\": $(wc -c <ballast)}"`,
    // More than a ConfigMap holds.
    ballast: randomBytes(2 << 20),
  },
);
NOTES["crucible.toml"] +=
  '[[secret]]\nname = "api"\n[[secret]]\nname = "key"\npath = "/etc/acme/key"\n';

const single = (script) =>
  playbookFiles('workflow(type = "playbook", tasks = [command(name = "a", run = "sh a.sh")])', {
    "a.sh": script,
  });
const AGENT = Object.entries(scopeAgent()).map(([path, text]) => [`opt/agent/${path}`, text]);

podsTest(import.meta, "a controller from deploy/ runs launches in real pods", async (t, node) => {
  const kubectl = join((await installKubernetes()).client, "kubectl");
  const image = await node.images.runtime(Object.fromEntries(AGENT), {
    "/usr/local/bin/kubectl": kubectl,
  });
  await using world = await pipelineWorld();
  const port = Number(new URL(world.forge.url).port);
  await using github = await startRelay(NODE_IP, { host: "127.0.0.1", port });
  const hasty = 'start_timeout = "1s"';
  await using controller = await deployController(node, {
    image,
    env: {
      ...world.env,
      GITHUB_API_URL: `http://${github.address}`,
      CONTROLLER_TURN_AGENT_CMD: "/opt/agent/agent.sh",
      CONTROLLER_GROUNDED_EXECUTOR: "disabled",
    },
    clusters: {
      claimed: { cluster: 'state_pvc = { size = "1Gi" }' },
      small: { resources: { mem_limit: "400Mi" } },
      full: { cluster: hasty, resources: { cpu_request: "999", cpu_limit: "999" } },
      imageless: { cluster: hasty, image: `${node.registry.address}/absent:1` },
    },
  });
  const { admin } = controller;
  const podOf = ({ id }) => `crucible-${id}`;
  const inPod = (run, ...argv) => node.kubectl("exec", RUNS, podOf(run), "-c=loop", "--", ...argv);
  const held = (run) =>
    until(async () => {
      const { status, reason } = await admin.get(`/runs/${run.id}`);
      assert.match(status, /queued|running/, reason);
      await new Promise((resolve) => setTimeout(resolve, 500));
      return await inPod(run, "ls", "/tmp/held").catch(() => false);
    }, { what: "the task that waits", timeoutMs: 300_000 });
  const ending = async (run) => {
    const { status, reason } = await admin.ended(run);
    return `${status}: ${reason}`;
  };
  const leftOf = async (run) =>
    (await node.kubectl("get", "pods,secrets,networkpolicies", RUNS, "--output=name"))
      .split("\n").filter((name) => name.includes(run.id));
  const leavesItsPod = (run) =>
    until(async () => {
      const { status, reason } = await admin.get(`/runs/${run.id}`);
      assert.match(status, /queued|running|waiting/, reason);
      return status === "waiting" && (await leftOf(run)).length === 0;
    }, { what: "its pod to go", timeoutMs: 300_000 });

  await admin.upload("notes", NOTES);
  for (const [name, value] of [["api", CANARY], ["key", FILE_CANARY]]) {
    const { id } = await admin.post("/secrets", { name, value });
    await admin.post(`/secrets/${id}/bindings`, { scope_id: "notes" });
  }
  const first = await admin.launch("notes", { params: { topic: AWKWARD } });
  const path = `/runs/${first.id}`;
  let token;

  await t.step(
    "a task's result is live while the pod runs, and secrets stay out of sight",
    async () => {
      await held(first);
      let scan;
      for await (const { data } of admin.events(`${path}/live`)) {
        if ((scan = data).kind === "task_result") break;
      }
      assert.equal(scan.output.params.topic, AWKWARD);
      assert.equal(await inPod(first, "cat", "/etc/acme/key"), FILE_CANARY);
      token = await inPod(first, "sh", "-c", 'echo "$CRUCIBLE_POD_TOKEN"');
      const seen = [
        await node.kubectl("get", "pods,events,configmaps", "--all-namespaces", "--output=json"),
        await node.logs(podOf(first), "crucible-runs"),
        await controller.log(),
        JSON.stringify(await admin.get(`${path}/tasks/scan/evidence`)),
      ].join();
      for (const value of [CANARY, FILE_CANARY, token]) assert.ok(!seen.includes(value), value);
    },
  );

  await t.step("the run outlives the controller's pod, and leaves nothing behind", async () => {
    await controller.replace();
    await inPod(first, "touch", "/tmp/go");
    assert.partialDeepStrictEqual(await admin.ended(first), {
      ...{ status: "finished", target: "hub", cost_usd: 0.25, result: { bytes: 2 << 20 } },
    });
    const asPod = client(controller.url, { authorization: `Bearer ${token}` });
    assert.equal((await asPod.call("GET", `${path}/pack`)).status, 401);
    await until(async () => (await leftOf(first)).length === 0);
  });

  await t.step("its rerun reuses what passed, in a pod of its own", async () => {
    const rerun = await admin.ended(await admin.post(`${path}/rerun`, { from: ["ship"] }));
    assert.partialDeepStrictEqual(rerun, {
      ...{ status: "finished", cost_usd: 0, result: { bytes: 2 << 20 } },
      tasks: [{ task: "write", reused_from: first.id }, { task: "ship", status: "pass" }],
    });
    assert.equal((await admin.get(`/runs/${rerun.id}/pod`)).pod.state, "succeeded");
  });

  await t.step("a run at a gate has no pod, and goes on in a new one", async () => {
    await admin.upload(
      "gated",
      playbookFiles(`edit = command(name = "edit", run = "echo 41 >number")
ask = route(name = "ask", decider = human(), depends_on = [edit],
            questions = {"go": noul(ask = "Go?", drop = ["no"])})
last = command(name = "last", run = """echo '{"n": '$(cat number)'}'""", when = ask.go)
workflow(type = "playbook", tasks = [edit, ask, last], result = last)`),
    );
    const run = await admin.launch("gated");
    await leavesItsPod(run);
    const { open: [{ id, evidence_digest }] } = await admin.get("/decisions");
    await admin.post(`/decisions/${id}/answer`, { labels: { go: "yes" }, evidence_digest });
    assert.partialDeepStrictEqual(await admin.ended(run), {
      status: "finished",
      result: { n: 41 },
    });
    await until(async () => (await leftOf(run)).length === 0);
  });

  await t.step("a pod that cannot start, or runs out of memory, fails with the cause", async () => {
    await admin.upload("greedy", single(`awk 'BEGIN { s = "x"; while (1) s = s s }'`));
    const [full, imageless, small] = await Promise.all(
      ["full", "imageless", "small"].map((it) => admin.launch("greedy", { dispatch_target: it })),
    );
    assert.match(await ending(full), /^failed: .*cannot be scheduled: .*Insufficient cpu/);
    assert.match(await ending(imageless), /^failed: .*cannot pull its image \S+\/absent:1: /);
    assert.match(await ending(small), /^failed: the pod ran out of memory .* limit of 400Mi/);
    await until(async () => [...await leftOf(full), ...await leftOf(imageless)].length === 0);
  });

  await t.step(
    "an evicted loop fails and keeps its rows; a cancelled one is cancelled",
    async () => {
      await admin.upload(
        "loop",
        counterPack(".", { before: `if [ "$(cat value)" = 1 ]; then ${HOLD}; fi` }),
      );
      const [evicted, cancelled] = [await admin.launch("loop"), await admin.launch("loop")];
      await held(evicted);
      await node.evict(podOf(evicted), "crucible-runs");
      assert.match(await ending(evicted), /^failed: the pod (was|is gone: it was) evicted/);
      assert.equal((await admin.get(`/runs/${evicted.id}`)).best_score, 1);
      await held(cancelled);
      await admin.post(`/playbook-runs/${cancelled.id}/cancel`);
      assert.equal(await ending(cancelled), "cancelled: cancelled by user:admin");
      await until(async () => (await leftOf(cancelled)).length === 0);
    },
  );

  await t.step(
    "with a claim a loop resumes after an eviction or a pause, and has a result",
    async () => {
      await node.volume("state");
      const run = await admin.launch("loop", { iterations: 3, dispatch_target: "claimed" });
      const uid = () => node.get("pod", podOf(run), RUNS).then((it) => it.metadata.uid, () => {});
      await held(run);
      const first = await uid();
      await node.evict(podOf(run), "crucible-runs");
      await until(async () => ![first, undefined].includes(await uid()), { timeoutMs: 300_000 });
      await held(run);
      await admin.post(`/runs/${run.id}/steer`, { input: "pause" });
      await until(async () => (await admin.get(`/runs/${run.id}`)).progress.needs === "resume");
      await inPod(run, "touch", "/tmp/go");
      await leavesItsPod(run);
      await admin.post(`/runs/${run.id}/steer`, { input: "resume" });
      const { status, reason, best_score } = await admin.ended(run);
      assert.deepEqual([status, best_score], ["finished", 3], reason);
      const { range, unstored } = await admin.get(`/runs/${run.id}/result`);
      assert.equal(range?.commits, 3, unstored);
    },
  );

  await t.step("a goal is scoped in a pod, which sends back its pack", async () => {
    const goal = { title: "Raise the value", body: "Raise it.", affected_repos: [REPO] };
    const { key } = await admin.post("/scenarios", goal);
    const turn = await until(
      async () => (await admin.get("/turns")).items.find(({ ended_at }) => ended_at),
      { what: "the turn", timeoutMs: 300_000 },
    );
    const expected = { kind: "scope", target: "hub", status: "succeeded", cost_usd: 0.2 };
    assert.partialDeepStrictEqual(turn, expected, JSON.stringify(turn));
    const { files } = await admin.get(`/approvals/${encodeURIComponent(key)}`);
    assert.ok(files.some(({ path }) => path === "measure.sh"));
    await until(async () => (await leftOf(turn)).length === 0);
  });

  await t.step("the first administrator gets a link from the controller's pod", async () => {
    const link = await controller.inside(
      ...["exec", "deployment/crucible", "--", "crucible", "serve", "login-link"],
    );
    assert.match(link, /^http:\/\/\S+$/);
  });
});
