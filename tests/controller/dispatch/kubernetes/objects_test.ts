import assert from "node:assert/strict";
import { join } from "node:path";
import { CONTRACT_LABEL } from "../../../../controller/dispatch/executors/kubernetes/launch.ts";
import {
  draftRun,
  draftTurn,
} from "../../../../controller/dispatch/executors/kubernetes/objects.ts";
import { CONTRACT_VERSION } from "../../../../engine/base/version.ts";
import { OPENSHELL, profile } from "../../../engine/remote/cluster/support.ts";
import { ROOT } from "../../../support/mod.ts";

const URL = "http://controller:8870";
const clusterWith = (keys = "") => ({
  controllerUrl: URL,
  profile: profile({ cluster: `ingest_url = "${URL}"\n${keys}` }),
});
const rendered = ({ spec, render }) => render(spec);
const run = ({ env = {}, spec, keys, ...description } = {}) =>
  rendered(draftRun(clusterWith(keys), {
    spec: { runId: "r1", lane: "playbook", params: {}, maxCost: 1, maxSecs: 60, ...spec },
    description: { secrets: [], pod: { backend: "local" }, ...description },
    env,
  }));

Deno.test("a loop's pod gets all of its launch, and no deadline that would count its pauses", () => {
  const limits = { iterations: 4, parallel: 2, patience: 3, prRepo: "acme/app" };
  const { pod } = run({ spec: { lane: "scored", params: { size: "9" }, ...limits } });
  const { args } = pod.spec.containers[0];
  const wanted = ["param=size=9", "iterations=4", "parallel=2", "patience=3", "pr-repo=acme/app"];
  for (const flag of wanted) assert.ok(args.includes(`--${flag}`), `--${flag} in ${args}`);
  assert.equal(pod.spec.activeDeadlineSeconds, undefined);
  assert.equal(run().pod.spec.activeDeadlineSeconds, undefined);
});

Deno.test("a pod ends at a wait, unless its workspace would go with it", () => {
  const leaves = ([lane, keys]) =>
    run({ spec: { lane }, keys }).pod.spec.containers[0].args.includes("--no-wait");
  const cases = ["playbook", "scored"].flatMap((lane) => [[lane, "state_pvc = {}"], [lane]]);
  assert.deepEqual(cases.map(leaves), [true, false, true, false]);
});

Deno.test("a file secret outside the home folder is mounted, unless it is the broker's", () => {
  const bound = [
    { name: "declared", env: "IGNORED" },
    { name: "bound", path: "/etc/bound" },
    { name: "at-home", path: "~/.netrc" },
    { name: "brokers", path: "/etc/brokers" },
  ];
  const { pod } = run({
    env: { CRUCIBLE_BOUND_SECRETS: JSON.stringify(bound) },
    secrets: [{ name: "declared", path: "/etc/declared" }],
    pod: { backend: "local", brokerSecrets: ["brokers"] },
  });
  const mounts = pod.spec.containers[0].volumeMounts.filter(({ name }) => /^secret/.test(name));
  assert.deepEqual(mounts.map(({ mountPath }) => mountPath), ["/etc/declared", "/etc/bound"]);
});

Deno.test("what a pod cannot take is refused by its name, without its value", () => {
  for (const value of ["canary\0", "canary".repeat(30_000)]) {
    assert.throws(() => run({ env: { KEY: value } }), {
      message: "a pod cannot take KEY: it holds a NUL, or is over 128 KiB",
    });
  }
  assert.throws(() => run({ pod: undefined }), /register it again/);
});

Deno.test("a turn's pod never restarts, and gets its token from its Secret", () => {
  const cluster = clusterWith(`state_pvc = {}\n${OPENSHELL}\nsandbox_driver = "kubernetes"`);
  const { pod, owned, lasting } = rendered(draftTurn(cluster, {
    ...{ id: "t1", kind: "scope", maxSecs: 60, backend: "openshell", sandboxImage: "box" },
    env: { CRUCIBLE_POD_TOKEN: "canary" },
  }));
  assert.partialDeepStrictEqual(pod.spec, { restartPolicy: "Never" });
  assert.partialDeepStrictEqual(pod.spec.containers[0].env, [
    { name: "CRUCIBLE_COMPUTE_DRIVER", value: "kubernetes" },
    { name: "CRUCIBLE_POD_TOKEN", valueFrom: { secretKeyRef: { name: "crucible-t1-secrets" } } },
  ]);
  assert.deepEqual([lasting, owned[1].data], [[], { CRUCIBLE_POD_TOKEN: btoa("canary") }]);
  assert.doesNotMatch(JSON.stringify(pod), /canary/);
});

Deno.test("the runtime image is labelled with the contract version", () => {
  const recipe = Deno.readTextFileSync(join(ROOT, "images/runtime/Containerfile"));
  assert.ok(recipe.includes(`LABEL ${CONTRACT_LABEL}=${CONTRACT_VERSION}\n`));
});

Deno.test("a pack that no one approved gets no pod in which it would be unconfined", () => {
  const execution = {
    spec: { runId: "r1", lane: "playbook", params: {}, maxCost: 1, maxSecs: 60 },
    description: { secrets: [], pod: { backend: "local", implied: true } },
    env: {},
    unapproved: true,
  };
  const plain = clusterWith("user_namespaces = false");
  assert.throws(() => draftRun(plain, execution), /cannot confine a run/);
  assert.equal(draftRun(clusterWith(), execution).spec.backend, "sandbox");
  assert.ok(draftRun(plain, { ...execution, unapproved: false }).spec.unconfined);
});
