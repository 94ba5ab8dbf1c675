import assert from "node:assert/strict";
import { flag, readConfig } from "../../../../controller/base/config.ts";
import { readTargets } from "../../../../controller/dispatch/executors/kubernetes/clusters.ts";
import { profileToml } from "../../../engine/remote/cluster/support.ts";
import { scratch } from "../../../support/mod.ts";

const FILES = {
  "hub.toml": profileToml(),
  "my clusters/east/kubeconfig": "",
  "my clusters/west/kubeconfig": "",
  "my clusters/west/profile.toml": profileToml({ cluster: 'ingest_url = "http://inside:1/"' }),
  "my clusters/..data/east/kubeconfig": "",
  "my clusters/README": "",
};

async function targets(env = {}, files = {}) {
  await using folder = scratch({ ...FILES, ...files });
  return await readTargets(readConfig({
    HOME: folder.dir,
    CONTROLLER_PUBLIC_URL: "https://crucible.example.com",
    CONTROLLER_DEPLOY_PROFILE: folder.path("hub.toml"),
    CONTROLLER_CLUSTERS_DIR: folder.path("my clusters"),
    ...env,
  }));
}

const NO_CLUSTERS = { CONTROLLER_DEPLOY_PROFILE: "", CONTROLLER_CLUSTERS_DIR: "" };

Deno.test("beside clusters, the controller's host is a target only if it is asked for", async () => {
  const names = async (env) => (await targets(env)).names.join(" ");
  assert.equal(await names(NO_CLUSTERS), "local");
  assert.equal(await names(), "hub east west");
  assert.equal(await names({ CONTROLLER_DISPATCH_CLUSTER: "west" }), "west hub east");
  assert.equal(await names({ CONTROLLER_PLAYBOOK_EXECUTOR: "local" }), "local hub east west");
});

Deno.test("a cluster has its own profile or the hub's, and a URL for the controller", async () => {
  const { clusters } = await targets({ CONTROLLER_POD_NAMESPACE: "pods" });
  assert.deepEqual(clusters.map((it) => [it.profile.cluster.loop_namespace, it.controllerUrl]), [
    ["pods", "https://crucible.example.com"],
    ["research", "https://crucible.example.com"],
    ["research", "http://inside:1"],
  ]);
});

Deno.test("a mistake in the clusters' settings stops the start, by its name", async () => {
  const mistakes = [
    [{ CONTROLLER_PUBLIC_URL: "" }, {}, /pods on "hub" need the controller's URL.*hub\.toml/],
    [{ CONTROLLER_DEPLOY_PROFILE: "" }, {}, /east\/profile\.toml is missing/],
    [{ CONTROLLER_DISPATCH_CLUSTER: "north" }, {}, /DISPATCH_CLUSTER: "north" is not one of hub/],
    [{ CONTROLLER_RENDER_NO_PIN: "maybe" }, {}, /RENDER_NO_PIN: "maybe"/],
    [{ ...NO_CLUSTERS, CONTROLLER_PLAYBOOK_EXECUTOR: "pod" }, {}, /is pod, which needs/],
    [{}, { "my clusters/north/config": "" }, /north\/kubeconfig is missing/],
    [{}, { "my clusters/local/kubeconfig": "" }, /cannot be named "local"/],
    [{}, { "my clusters/US East/kubeconfig": "" }, /name must be .* not "US East"/],
    [{}, { "hub.toml": profileToml({ cluster: 'start_timeout = "soon"' }) }, /start_timeout/],
  ];
  for (const [env, files, message] of mistakes) await assert.rejects(targets(env, files), message);
});

Deno.test("a switch is true, false, 1 or 0, in either case", async () => {
  assert.deepEqual(["TRUE", "1", "False", "0"].map(flag), [true, true, false, false]);
  const env = { CONTROLLER_RENDER_NO_PIN: "yes" };
  await assert.rejects(readTargets({ env }), /NO_PIN: "yes" is not one of true, false, 1, 0/);
});
