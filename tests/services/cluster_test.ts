import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import {
  AWKWARD,
  counterPack,
  OPENSHELL,
  playbookPack,
  profileToml,
} from "../engine/remote/cluster/support.ts";
import { crucible, scratch, startCrucible, until } from "../support/mod.ts";
import { startKubernetes } from "./support/kubernetes.ts";

const EVERYTHING = {
  cluster: `${OPENSHELL}
sandbox_driver = "kubernetes"
rig_namespace = "rig"
ingest_url = "http://controller:8870"
results_bucket = "s3://results"
avoid_nodes = ["no"]
state_pvc = { size = "2Gi", storage_class = "fast", labels = { backup = "on" }, annotations = { n = "1" } }`,
  rest: `pull_secret = "pull"
[secrets]
pull_authfile = "pull-auth"
push_authfile = "push-auth"
[env]
HOME = "/tmp"
[[secret_env]]
name = "KEY"
secret = "model"
key = "key"`,
};
const SANDBOXED = 'backend = "openshell"\nsandbox_image = "r.example/box:1"';
const DEPLOY = '[deploy]\nbuildah = { registry = "r.example/a", dockerfile = "Containerfile" }';

Deno.test("a real API server", async (t) => {
  await using cluster = await startKubernetes({ controllers: true });
  const { kubectl, get } = cluster;
  await using folder = scratch({
    ...counterPack("loop"),
    ...counterPack("boxed", { agent: SANDBOXED, rest: DEPLOY }),
    ...playbookPack("book"),
    "book/ballast": randomBytes(880 * 1024),
    "goal.md": AWKWARD,
    "image/crucible.toml":
      '[agent]\n[build.My_App]\nbackend = "cluster"\nimage = "r.example/a"\ncluster.containerfile = "C"',
  });
  const place = { cwd: folder.dir, env: cluster.env };
  function deploy(verb, parts, ...flags) {
    folder.write({ "profile.toml": profileToml(parts) });
    return crucible(["deploy", verb, "--profile=profile.toml", "--no-pin", ...flags], place);
  }
  async function apply(pack, parts, ...flags) {
    const { code, stderr } = await deploy(
      "apply",
      parts,
      `--manifest=${pack}/crucible.toml`,
      ...flags,
    );
    assert.equal(code, 0, stderr);
  }
  const may = (namespace, ...action) =>
    kubectl("auth", "can-i", `--as=system:serviceaccount:${namespace}:runner`, ...action).then(
      () => true,
      () => false,
    );
  for (const name of ["research", "wide", "rig"]) await kubectl("create", "namespace", name);
  await kubectl("label", "namespace/research", "pod-security.kubernetes.io/enforce=restricted");

  await t.step("ps prints only its header when there is nothing", async () => {
    assert.equal(
      (await crucible(["ps"], place)).stdout,
      "NAME  NAMESPACE  PHASE  AGE  RESTARTS  ITER\n",
    );
    assert.equal((await crucible(["ps", "--json"], place)).stdout, "[]\n");
  });

  await t.step(
    "T2: an empty, restricted namespace takes a loop, and a playbook with the largest pack",
    async () => {
      await apply("loop", {}, "--pack");
      await apply("loop", {}, "--pack");
      await apply("book", {}, "--pack", "--playbook", "--max-time=1h", `--param=text=${AWKWARD}`);
      const { args } = (await get("pod/book-loop", "-n", "research")).spec.containers[0];
      assert.equal(args.at(-1).replaceAll("$$", "$"), `--param=text=${AWKWARD}`);
    },
  );

  await t.step("it accepts every other kind of pod and object", async () => {
    const wide = { namespace: "wide" };
    await apply("boxed", { ...wide, ...EVERYTHING }, "--pack");
    await apply(
      "boxed",
      { ...wide, cluster: `${OPENSHELL}\nstate_pvc = "shared"` },
      "--name=podman",
    );
    await apply("loop", wide, "--name=bubblewrap", "--agent-backend=sandbox");
    await until(() =>
      kubectl("get", "serviceaccount/default", "-n", "research").catch(() => false)
    );
    const turn = ["--issue=acme/app#7", "--repo-url=https://h.example/app"];
    const rank = await deploy("render-turn", {}, ...turn, "--name=rank");
    const scopeFlags = [
      "--name=scope",
      "--turn-kind=scope",
      "--goal-file=goal.md",
      "--sandbox-image=r.example/box",
    ];
    const scope = await deploy("render-turn", { ...wide, ...EVERYTHING }, ...turn, ...scopeFlags);
    assert.equal(
      await cluster.apply(`${rank.stdout}---\n${scope.stdout}`),
      "pod/rank created\npod/scope created",
    );
  });

  await t.step("a plain run's account may do no more than a stranger's", async () => {
    for (const namespace of ["research", "rig"]) {
      const rights = (account) =>
        kubectl(
          "auth",
          "can-i",
          "--list",
          "-n",
          namespace,
          `--as=system:serviceaccount:${account}`,
        );
      assert.equal(await rights("research:runner"), await rights("elsewhere:stranger"));
    }
  });

  await t.step(
    "with a rig and sibling sandboxes it may do what those need, and no more",
    async () => {
      await until(() => may("wide", "patch", "deployments", "-n", "rig"));
      const rights = {
        "patch secret/crucible-openshell-client-tls -n wide": true,
        "create tokenreviews -A": true,
        "list nodes -A": true,
        "get secret/model -n wide": false,
        "list secrets -n wide": false,
        "create pods -n wide": false,
        "get pods -n research": false,
        "create rolebindings -n rig": false,
        "patch nodes -A": false,
      };
      // kubectl cannot ask about a resource whose definition is not installed.
      const sandboxes = {
        group: "agents.x-k8s.io",
        resource: "sandboxes",
        verb: "create",
        namespace: "wide",
      };
      const review = {
        apiVersion: "authorization.k8s.io/v1",
        kind: "SubjectAccessReview",
        spec: { user: "system:serviceaccount:wide:runner", resourceAttributes: sandboxes },
      };
      folder.write({ "review.json": JSON.stringify(review) });
      assert.equal(
        await kubectl("create", "-f", folder.path("review.json"), "-o=jsonpath={.status.allowed}"),
        "true",
      );
      for (const [action, allowed] of Object.entries(rights)) {
        assert.equal(await may("wide", ...action.split(" ")), allowed, action);
      }
    },
  );

  await t.step("ps lists Crucible's pods and no others", async () => {
    await kubectl("run", "other", "--image=r.example/other");
    const { stdout } = await crucible(["ps", "--namespace", "research"], place);
    assert.match(
      stdout,
      /^NAME {7}NAMESPACE {2}PHASE {4}AGE +RESTARTS {2}ITER\nbook-loop {2}research {3}Pending {2}\d+[sm] +0 {9}-\n/,
    );
    const all = JSON.parse((await crucible(["ps", "--json"], place)).stdout);
    assert.deepEqual(all.map(({ name }) => name).sort(), [
      "book-loop",
      "boxed-loop",
      "bubblewrap-loop",
      "loop-loop",
      "podman-loop",
      "rank",
      "scope",
    ]);
  });

  await t.step(
    "ps shows a pod that ran out of restarts as failed, in its last iteration",
    async () => {
      const message = JSON.stringify({ code: 1, iter: 4, gave_up: true });
      const container = {
        name: "loop",
        restartCount: 5,
        state: { terminated: { exitCode: 0, message } },
      };
      const patch = JSON.stringify({
        status: { phase: "Succeeded", containerStatuses: [container] },
      });
      await kubectl(
        "patch",
        "pod/podman-loop",
        "-n",
        "wide",
        "--subresource=status",
        "--type=merge",
        "-p",
        patch,
      );
      assert.match(
        (await crucible(["ps"], place)).stdout,
        /^podman-loop +wide +Failed +\w+ +5 +4$/m,
      );
    },
  );

  await t.step("an apply that cannot work gives a command that mends it", async () => {
    const flags = ["--manifest=loop/crucible.toml", "--pack"];
    const mend = async (parts, ...more) => {
      const { code, stderr } = await deploy("apply", parts, ...flags, ...more);
      assert.equal(code, 1);
      await kubectl(...stderr.match(/: kubectl (.*)/)[1].split(" "));
      await apply("loop", parts, "--pack", ...more);
    };
    await mend({ namespace: "absent" });
    await mend({}, "--iterations=2");
    folder.write({ "loop/new-file": "" });
    await mend({}, "--iterations=2");
  });

  await t.step("an interrupted cluster build takes its Job and its Secret with it", async () => {
    const args = [
      "build",
      "My_App",
      "--manifest=image/crucible.toml",
      "--context-ref=https://h.example/a",
      "--namespace=wide",
    ];
    await using build = startCrucible(args, place);
    await Promise.race([until(() => build.output.stderr), build.done]);
    assert.match(build.output.stderr, /started the Job crucible-build-my-app-/);
    assert.equal((await get("job,secret", "-n", "wide")).items.length, 2);
    assert.equal((await build.kill("SIGINT")).code, 130);
    await until(async () => (await get("job,secret", "-n", "wide")).items.length === 0);
  });
});
