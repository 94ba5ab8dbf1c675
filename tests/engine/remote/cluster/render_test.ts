import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parse } from "yaml";
import { podNeeds } from "../../../../engine/remote/cluster/describe_run.ts";
import {
  kubeObject,
  literal,
  renderRun,
  renderTurn,
  toLabel,
  toYaml,
} from "../../../../engine/remote/cluster/mod.ts";
import { LABEL } from "../../../../engine/remote/cluster/names.ts";
import { load } from "../../pack/manifest/support.ts";
import { AWKWARD, OPENSHELL, profile } from "./support.ts";

const RUN = {
  name: "demo",
  image: "r.example/crucible:1",
  backend: "command",
  pack: { folder: "demo", manifestFile: "crucible.toml", source: { kind: "image" } },
  work: { lane: "scored", iterations: 2 },
};
const SANDBOXED = { backend: "openshell", sandboxImage: "r.example/box:1" };
const TURN = {
  ...RUN,
  podName: "turn",
  issue: "acme/app#7",
  repoUrl: "https://h.example/app",
  maxCost: 5,
  turn: { kind: "rank" },
};

const render = (parts, run) => renderRun(profile(parts), { ...RUN, ...run });
const podSpec = (parts, run) => render(parts, run).at(-1).spec;
const envOf = (container) =>
  Object.fromEntries(container.env.map(({ name, value, valueFrom }) => [name, value ?? valueFrom]));
const names = (objects) => objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`);

Deno.test("a plain run gets a service account with no rights, no token and no ingress", () => {
  const objects = render();
  assert.deepEqual(names(objects), [
    "ServiceAccount/runner",
    "NetworkPolicy/demo-loop-deny-ingress",
    "Pod/demo-loop",
  ]);
  const { spec } = objects.at(-1);
  assert.deepEqual([spec.restartPolicy, spec.automountServiceAccountToken], ["Never", false]);
  assert.deepEqual(spec.volumes.map(({ name }) => name), ["pack", "scratch"]);
  assert.equal(objects[1].spec.ingress, undefined);
  assert.deepEqual(spec.containers[0].args, [
    "pod",
    "run",
    "--",
    "run",
    "--manifest=/opt/crucible/domains/demo/crucible.toml",
    "--ui=stream",
    "--agent-backend=command",
    "--control-port=7777",
    "--iterations=2",
  ]);
});

Deno.test("only a sandbox that runs inside the pod widens its privileges", () => {
  const security = (cluster, run) => podSpec({ cluster }, run).containers[0].securityContext;
  assert.equal(security(OPENSHELL, { backend: "local" }).allowPrivilegeEscalation, false);
  assert.equal(
    security(`${OPENSHELL}\nsandbox_driver = "kubernetes"`, SANDBOXED).allowPrivilegeEscalation,
    false,
  );
  assert.equal(security(OPENSHELL, SANDBOXED).privileged, true);
  const bubblewrap = security("", { backend: "sandbox" });
  assert.deepEqual([bubblewrap.procMount, bubblewrap.privileged], ["Unmasked", undefined]);
  assert.throws(() => render({}, SANDBOXED), /needs cluster.supervisor_image/);
});

Deno.test("sandboxes in other pods may reach the gateway and the tools, and nothing else may", () => {
  const cluster = `${OPENSHELL}\nsandbox_driver = "kubernetes"`;
  const objects = render({ cluster }, { ...SANDBOXED, toolPorts: [8849] });
  const [rule] = objects.find(({ kind }) => kind === "NetworkPolicy").spec.ingress;
  assert.deepEqual(rule.ports.map(({ port }) => port), [17670, 17671, 8849]);
  assert.ok(objects.at(-1).spec.containers[0].args.includes("--compute-driver=kubernetes"));
});

Deno.test("a state claim keeps the workspace and the home folder as well as the journal", () => {
  const spec = podSpec({ cluster: 'state_pvc = "shared"' });
  assert.equal(spec.restartPolicy, "OnFailure");
  assert.deepEqual(
    spec.containers[0].volumeMounts.slice(0, 3).map((mount) => [mount.mountPath, mount.subPath]),
    [
      ["/opt/crucible/domains/demo", "pack/demo"],
      ["/opt/crucible/domains/demo/state", "state/demo"],
      [envOf(spec.containers[0]).HOME, "home/demo"],
    ],
  );
});

Deno.test("a caller can name the pod, label it, add variables and serve the pack itself", () => {
  const pod = render({ rest: '[env]\nHOME = "/h"\nAT = "$(HOST_IP)"\nMINE = "profile"' }, {
    podName: "run-42",
    labels: { team: "a" },
    env: { MINE: "$(HOST_IP)" },
    secretEnv: [{ name: "CRUCIBLE_POD_TOKEN", secret: "run-42-secrets", key: "token" }],
    pack: { ...RUN.pack, source: { kind: "url", url: "https://c.example/pack" } },
  }).at(-1);
  assert.deepEqual([pod.metadata.name, pod.metadata.labels.team], ["run-42", "a"]);
  const [stage] = pod.spec.initContainers;
  assert.ok(stage.args.includes("--from=https://c.example/pack"));
  const env = envOf(stage);
  assert.deepEqual([env.HOME, env.AT, env.MINE], ["/h", "$(HOST_IP)", "$$(HOST_IP)"]);
  assert.deepEqual(env.CRUCIBLE_POD_TOKEN, {
    secretKeyRef: { name: "run-42-secrets", key: "token" },
  });
  assert.equal(Object.keys(env).length, stage.env.length);
});

Deno.test("a playbook gets a time ceiling, and a rerun needs the controller's URL", () => {
  const work = { lane: "playbook", rerunOf: "r 1", from: ["a", "b"] };
  assert.throws(() => render({}, { work }), /needs cluster.ingest_url/);
  const { args } =
    podSpec({ cluster: 'ingest_url = "https://c.example/"' }, { work }).containers[0];
  assert.deepEqual(args.slice(6), [
    "--max-time=4h",
    "--rerun-of=https://c.example/api/runs/r%201",
    "--from=a",
    "--from=b",
  ]);
});

Deno.test("what a pod could not start with is refused beforehand", () => {
  const withParam = (text) => () => render({}, { work: { lane: "playbook", params: { text } } });
  assert.throws(withParam("é".repeat(70_000)), /140013 bytes.*120 KiB/);
  assert.throws(withParam("a\0"), /holds a NUL/);
  const source = { kind: "configmap", name: "p", archive: new Uint8Array(1 << 20) };
  assert.throws(
    () => render({}, { pack: { ...RUN.pack, source } }),
    /1024 KiB compressed, over the 900/,
  );
  const turn = (more) => () => renderTurn(profile(), { ...TURN, ...more });
  assert.throws(
    turn({ repoUrl: "https://me:hunter2@h.example/app" }),
    ({ message }) => !/hunter2/.test(message),
  );
  assert.throws(turn({ issue: "7" }), /OWNER\/REPO#N/);
  assert.throws(turn({ podName: "Turn 1" }), /the pod's name must be/);
  assert.throws(turn({ turn: { kind: "scope", packPath: "a/../.." } }), /inside the repository/);
});

Deno.test("a turn pod has a token only when its sandboxes are pods", () => {
  const spec = (cluster, turn) => renderTurn(profile({ cluster }), { ...TURN, ...turn }).spec;
  assert.deepEqual([spec("").serviceAccountName, spec("").automountServiceAccountToken], [
    undefined,
    false,
  ]);
  assert.equal(spec(OPENSHELL, SANDBOXED).automountServiceAccountToken, false);
  assert.equal(
    spec(`${OPENSHELL}\nsandbox_driver = "kubernetes"`, SANDBOXED).automountServiceAccountToken,
    true,
  );
  const { args } =
    spec("", { issue: "any key", turn: { kind: "scope", goal: "Halve $(COST)" } }).containers[0];
  assert.ok(
    args.includes("--goal=Halve $$(COST)") && !args.some((arg) => arg.startsWith("--issue")),
  );
});

Deno.test("T2: any text survives YAML and Kubernetes' expansion", () => {
  const expand = (text) =>
    text.replace(/\$\$|\$\(\w+\)/g, (match) => match === "$$" ? "$" : "expanded");
  const words = fc.constantFrom(
    "no",
    "on",
    "y",
    "null",
    "~",
    "1_000",
    "0o7",
    "1e3",
    "12:30",
    "$$(A)",
    "",
    AWKWARD,
  );
  fc.assert(
    fc.property(fc.oneof(words, fc.string({ unit: "binary" })), (text) => {
      const yaml = toYaml([kubeObject("v1", "Pod", { name: "p" }, { text: literal(text) })]);
      for (const version of ["1.1", "1.2"]) {
        assert.equal(expand(parse(yaml, { version }).text), text);
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});

Deno.test("T1: any folder's name becomes a label, and different names stay different", () => {
  const labels = ["counter", "My Café", "my_cafe", "日本語", "-", "x".repeat(200)].map((name) =>
    toLabel(name)
  );
  assert.equal(labels[0], "counter");
  assert.match(labels[1], /^my-cafe-\w{6}$/);
  assert.ok(labels.every((label) => LABEL.test(label)));
  assert.equal(new Set(labels).size, labels.length);
});

Deno.test("the ports that are opened to sandboxes are those that the MCP servers listen on", async () => {
  const servers = '[mcp.a]\nbin = "a"\n[mcp.b]\nbin = "b"\n';
  const ports = async (broker) =>
    podNeeds(await load(`${servers}[agent.broker]\n${broker}`)).toolPorts;
  assert.deepEqual(await ports(""), [8850, 8851]);
  assert.deepEqual(
    await ports('bind = "0.0.0.0:9000"\ncommands.x = { run = "true", description = "x" }'),
    [
      9001,
      9002,
      9000,
    ],
  );
});
