// The controller against two real API servers, with the rights that deploy/ gives it. There are no
// nodes: the test plays the kubelet. controller_pods_test.ts has a real one.

import assert from "node:assert/strict";
import { CAPABILITY_LABEL } from "../../engine/remote/cluster/mod.ts";
import { counterPack, profileToml } from "../engine/remote/cluster/support.ts";
import { dataFolder, playbookFiles, startController } from "../support/controller.ts";
import { freePort, scratch, until } from "../support/mod.ts";
import { deployedCluster, RUNS } from "./support/bare_cluster.ts";
import { kubeconfigFor } from "./support/kubernetes.ts";
import { startRegistry } from "./support/registry.ts";
import { startRelay } from "./support/relay.ts";

const CANARY = "canary-5f1c9e77d2";
const ONE_TASK = playbookFiles(
  'workflow(type = "playbook", tasks = [command(name = "a", run = "true")])',
);
const withManifest = (change) => ({
  ...ONE_TASK,
  "crucible.toml": change(ONE_TASK["crucible.toml"]),
});
const capabilities = (predicates) => ({
  [CAPABILITY_LABEL]: JSON.stringify(
    { features: [], image: "box", predicates, schema: "io.crucible.capabilities/v1" },
  ),
});

Deno.test("a controller with two clusters", async (t) => {
  await using hub = await deployedCluster();
  await using east = await deployedCluster();
  const eastServer = { host: "127.0.0.1", port: Number(new URL(east.url).port) };
  await using road = await startRelay("127.0.0.1", eastServer);
  await using registry = await startRegistry();
  const digest = await registry.push("crucible:1");
  await registry.push("crucible:old", { "io.crucible.contract-version": "0.1.0" });
  const boxDigest = await registry.push("box:go", capabilities({ "agent.claude-code": "2.1" }));
  // An index without a Linux image, which must not cost the catalog its other tags.
  await registry.pushIndex("box:empty", {});
  const profile = (cluster, { tag = "1", namespace = "crucible-runs" } = {}) =>
    profileToml({
      ...{ namespace, image: `${registry.address}/crucible:${tag}` },
      cluster: `ingest_url = "http://controller.test:8870"\n${cluster}`,
    });
  const toHub = kubeconfigFor(hub.url, hub.ca, hub.token);
  const toEast = kubeconfigFor(`https://${road.address}`, east.ca, east.token);
  await using folder = scratch({
    kubeconfig: toHub,
    "profile.toml": profile('state_pvc = {}\nsupervisor_image = "s"\nsandbox_driver = "podman"'),
    "clusters/east/kubeconfig": toEast,
    "clusters/east/profile.toml": profile(""),
    "clusters/hasty/kubeconfig": toEast,
    "clusters/hasty/profile.toml": profile('start_timeout = "1s"\noutage_timeout = "10s"'),
    "clusters/old/kubeconfig": toHub,
    "clusters/old/profile.toml": profile("", { tag: "old" }),
    "clusters/barred/kubeconfig": toHub,
    "clusters/barred/profile.toml": profile("", { namespace: "default" }),
  });
  await using data = await dataFolder();
  await using servers = new AsyncDisposableStack();
  const options = {
    ...{ dataDir: data.dir, port: freePort() },
    env: {
      ...{ ...hub.env, KUBECONFIG: folder.path("kubeconfig") },
      CONTROLLER_DEPLOY_PROFILE: folder.path("profile.toml"),
      CONTROLLER_CLUSTERS_DIR: folder.path("clusters"),
      CONTROLLER_IMAGE_CATALOG_REPOS: `${registry.address}/box`,
      CONTROLLER_MAX_CONCURRENT_RUNS: "10",
    },
  };
  let server = servers.use(await startController(options));
  const { admin, as } = server;
  const launch = (dispatch_target, id = "one") => admin.launch(id, { dispatch_target });
  const waitsFor = ({ id }, pattern) =>
    until(async () => pattern.test((await admin.get(`/runs/${id}`)).reason), { what: pattern });
  const fails = async (run, pattern) => {
    const { status, reason } = await admin.ended(run);
    assert.match(`${status}: ${reason}`, new RegExp(`^failed: ${pattern.source}`));
  };
  const cancel = async (run) => {
    await admin.post(`/playbook-runs/${run.id}/cancel`);
    assert.equal((await admin.ended(run)).status, "cancelled");
  };
  const beat = (run, { CRUCIBLE_POD_TOKEN }) =>
    as(CRUCIBLE_POD_TOKEN).call("POST", `/runs/${run.id}/heartbeat`);
  const isCleared = async (cluster, run) =>
    (await cluster.named("pods,secrets,networkpolicies", run)).length === 0;
  await admin.upload("one", ONE_TASK);

  await t.step("the targets are the clusters, and each says whether it answers", async () => {
    assert.deepEqual(
      (await admin.get("/dispatch-targets")).items.map(({ name }) => name),
      ["hub", "barred", "east", "hasty", "old"],
    );
    const [first, barred, second] = (await admin.get("/clusters")).items;
    assert.partialDeepStrictEqual(first, { name: "hub", default: true, reachable: true, pods: 0 });
    assert.partialDeepStrictEqual(second, { name: "east", default: false, reachable: true });
    assert.match(barred.problem, /^the cluster "barred" refuses: .*forbidden/);
  });

  await t.step("each launch gets a pod on its own cluster, and a token for itself", async () => {
    await admin.upload("keyed", withManifest((toml) => `${toml}[[secret]]\nname = "api"\n`));
    const secret = await admin.post("/secrets", { name: "api", value: CANARY });
    await admin.post(`/secrets/${secret.id}/bindings`, { scope_id: "keyed" });
    const [here, there] = [await launch(undefined, "keyed"), await launch("east")];
    const pod = await hub.podOf(here);
    await east.podOf(there);
    assert.deepEqual([await hub.named("pods", there), await east.named("pods", here)], [[], []]);
    assert.equal(pod.spec.containers[0].image, `${registry.address}/crucible@${digest}`);
    assert.partialDeepStrictEqual(await admin.get(`/runs/${there.id}/pod`), {
      pod: { cluster: "east", namespace: "crucible-runs", name: `crucible-${there.id}` },
    });

    const env = await hub.envOf(here);
    assert.equal(env.CRUCIBLE_SECRET_API, CANARY);
    const visible = JSON.stringify(await hub.all("pods,configmaps,events,networkpolicies,pvc"));
    for (const value of [CANARY, btoa(CANARY), env.CRUCIBLE_POD_TOKEN]) {
      assert.ok(!(visible + server.process.output.stderr).includes(value));
    }
    await until(async () =>
      (await hub.named("secrets", here))[0].metadata.ownerReferences?.[0].uid === pod.metadata.uid
    );
    const statusOf = async (path) => (await as(env.CRUCIBLE_POD_TOKEN).call("GET", path)).status;
    assert.equal(await statusOf(`/runs/${here.id}/pack`), 200);
    for (const path of [`/runs/${there.id}/pack`, "/secrets", "/clusters"]) {
      assert.ok([403, 404].includes(await statusOf(path)), path);
    }
    assert.deepEqual((await beat(here, env)).body, { stop: false });

    await cancel(here);
    await cancel(there);
    assert.equal(await statusOf(`/runs/${here.id}/pack`), 401);
    await until(async () => await isCleared(hub, here) && await isCleared(east, there));
  });

  await t.step("a pod that the kubelet evicts stays for its log, without its Secret", async () => {
    const run = await launch("east");
    await east.podOf(run);
    const message = "The node was low on resource: memory.";
    await east.setStatus(run, { phase: "Failed", reason: "Evicted", message });
    await fails(run, /the pod was evicted: The node was low on resource: memory\./);
    await until(async () => (await east.named("secrets", run)).length === 0);
    assert.equal((await east.named("pods", run)).length, 1);
  });

  await t.step("with a claim, a pod that is evicted or vanishes is made again, twice", async () => {
    await admin.upload("loop", counterPack("."));
    const run = await admin.launch("loop", { iterations: 3 });
    const first = await hub.podOf(run);
    assert.ok(first.spec.containers[0].args.includes("--iterations=3"));
    const firstEnv = await hub.envOf(run);
    const successorOf = ({ metadata: { uid } }) =>
      until(async () => {
        const [[pod], [secret]] = [await hub.named("pods", run), await hub.named("secrets", run)];
        const owner = secret?.metadata.ownerReferences?.[0].uid;
        return owner && owner !== uid && owner === pod?.metadata.uid && pod;
      }, { what: "the next pod" });
    await waitsFor(run, /waiting for the pod to start/);
    await hub.setStatus(run, { phase: "Failed", reason: "Evicted", message: "Low on memory." });
    const second = await successorOf(first);
    assert.equal((await beat(run, firstEnv)).status, 401);
    assert.deepEqual((await beat(run, await hub.envOf(run))).body, { stop: false });
    await hub.kubectl("delete", `pod/crucible-${run.id}`, RUNS);
    await successorOf(second);
    await hub.kubectl("delete", `pod/crucible-${run.id}`, RUNS);
    await fails(run, /its process died 3 times: the pod is gone/);
    await until(() => isCleared(hub, run));
    assert.equal((await hub.named("pvc", run))[0].metadata.deletionTimestamp, undefined);
  });

  await t.step("a cancel at any moment of a start leaves no pod and no Secret", async () => {
    const runs = await Promise.all([0, 100, 300, 600, 1000, 1500].map(async (ms) => {
      const run = await launch("east");
      await new Promise((resolve) => setTimeout(resolve, ms));
      await cancel(run);
      return run;
    }));
    for (const run of runs) await until(() => isCleared(east, run), { what: "the clean-up" });
  });

  await t.step("what can never start fails at once, with the cause", async () => {
    await fails(await launch("barred"), /the cluster "barred" refuses: .*forbidden/);
    await fails(await launch("old"), /.*crucible:old has the contract version 0\.1\.0/);
  });

  await t.step("a full quota is waited out, until the start timeout", async () => {
    await east.kubectl("create", "quota", "full", "--hard=pods=0", RUNS);
    const status = { hard: { pods: "0" }, used: { pods: "0" } };
    await east.kubectl(
      ...["patch", "quota/full", RUNS, "--subresource=status", "--type=merge"],
      `--patch=${JSON.stringify({ status })}`,
    );
    const patient = await launch("east");
    await waitsFor(patient, /^the cluster "east" refuses: .*exceeded quota/);
    await fails(await launch("hasty"), /after 1s, the cluster "hasty" refuses: .*exceeded quota/);
    await east.kubectl("delete", "quota/full", RUNS);
    await waitsFor(patient, /waiting for the pod to start/);
    await cancel(patient);
  });

  await t.step("a volume that keeps failing to mount fails its pod, by its event", async () => {
    const run = await launch("hasty");
    const { name, namespace, uid } = (await east.podOf(run)).metadata;
    const event = {
      ...{ apiVersion: "v1", kind: "Event", metadata: { name, namespace } },
      involvedObject: { kind: "Pod", name, namespace, uid },
      ...{ reason: "FailedMount", message: 'secret "pull" not found', count: 3 },
    };
    folder.write({ "event.json": JSON.stringify(event) });
    await east.kubectl("create", `--filename=${folder.path("event.json")}`);
    await fails(run, /after 1s, the pod cannot start: secret "pull" not found/);
    await until(() => isCleared(east, run));
  });

  await t.step("a sandbox image is admitted by its label, and runs by that digest", async () => {
    const boxed = (id, tag, requires = "") =>
      admin.upload(
        id,
        withManifest((toml) =>
          toml.replace('"command"', `"openshell"\nsandbox_image = "${registry.address}/box:${tag}"`)
            .replace('agent_cmd = "sh agent.sh"', `requires = { ${requires} }`)
        ),
      );
    const refusal = async (id) =>
      (await admin.call("POST", `/playbooks/${id}/launch`, { max_cost: 1 })).body.error;
    await boxed("needy", "go", '"agent.claude-code" = ">=3"');
    assert.match(await refusal("needy"), /agent\.claude-code.*>=3.*2\.1/);
    await boxed("unknown", "rust");
    assert.match(await refusal("unknown"), /box:rust is not in the image catalog/);

    await boxed("fit", "go");
    await fails(
      await launch("east", "fit"),
      /the openshell backend needs cluster.supervisor_image/,
    );
    await fails(await launch("hub", "fit"), /the cluster "hub" refuses: .*violates PodSecurity/);
    const { problems } = await admin.get("/images");
    assert.match(problems.join(), /not a Linux container image/);

    await hub.kubectl("label", "namespace/crucible-runs", "pod-security.kubernetes.io/enforce-");
    await registry.push("box:go");
    await admin.upload(
      "boxed-loop",
      counterPack(".", {
        agent: `sandbox_image = "${registry.address}/box:go"`,
      }),
    );
    const run = await launch("hub", "boxed-loop");
    const { args } = (await hub.podOf(run)).spec.containers[0];
    assert.ok(args.includes(`--sandbox-image=${registry.address}/box@${boxDigest}`), args);
    await cancel(run);
  });

  await t.step(
    "a launch waits out an outage and a killed controller, and has one pod",
    async () => {
      road.target = undefined;
      const run = await launch("east");
      await waitsFor(run, /^the cluster "east" is unreachable: /);
      const elsewhere = await launch("hub");
      await hub.podOf(elsewhere);
      await waitsFor(elsewhere, /waiting for the pod to start/);
      await server.process.kill("SIGKILL");
      road.target = eastServer;
      server = servers.use(await startController(options));
      await waitsFor(run, /waiting for the pod to start/);
      assert.equal((await east.named("pods", run)).length, 1);
      await cancel(run);
      await cancel(elsewhere);
    },
  );

  await t.step("an outage that lasts fails a silent pod, and not one that is heard", async () => {
    const [silent, heard] = [await launch("hasty"), await launch("hasty")];
    for (const run of [silent, heard]) await waitsFor(run, /waiting for the pod to start/);
    const [silentEnv, heardEnv] = [await east.envOf(silent), await east.envOf(heard)];
    const heartbeat = setInterval(() => beat(heard, heardEnv), 200);
    try {
      road.target = undefined;
      await fails(await launch("hasty"), /after 1s, the cluster "hasty" is unreachable: /);
      await fails(silent, /after \w+ without news of the pod, the cluster "hasty" is unreachable/);
      assert.equal((await beat(silent, silentEnv)).status, 401);
      await waitsFor(heard, /^the cluster "hasty" is unreachable: /);
      await admin.post(`/playbook-runs/${heard.id}/cancel`);
      assert.deepEqual((await beat(heard, heardEnv)).body, { stop: true });
    } finally {
      clearInterval(heartbeat);
    }
    road.target = eastServer;
    assert.equal((await admin.ended(heard)).status, "cancelled");
    await until(async () => await isCleared(east, silent) && await isCleared(east, heard));
  });
});
