import assert from "node:assert/strict";
import { basename, dirname, join } from "node:path";
import { sessionFromLog } from "../../engine/remote/cluster/mod.ts";
import {
  AWKWARD,
  counterPack,
  playbookPack,
  profileToml,
} from "../engine/remote/cluster/support.ts";
import { parseEvents } from "../support/journals.ts";
import { crucible, exists, gitRepo, scratch, until } from "../support/mod.ts";
import { FakeForge } from "../support/fake_forge.ts";
import { startGitServer } from "../support/git_server.ts";
import { NODE_IP, podsTest } from "./support/kubelet.ts";
import { startRegistry } from "./support/registry.ts";
import { startRelay } from "./support/relay.ts";

const SMALL = '[resources]\ncpu_request = "10m"\nmem_request = "64Mi"';
/** Holds the third turn until the test lets it go. */
const PAUSE =
  'if [ "$(cat value)" = 2 ]; then touch ../paused; until [ -e ../go ]; do sleep 1; done; fi';
const LOOK_AROUND = String
  .raw`test -e ../workflow.star; echo "{\"hidden\": $?}" > PLAN_TASK_RESULT.json`;

const VERDICT = { tier: "T0", rationale: "it can be scored", confidence: "high" };
/** Stands in for the harness of a ranking turn. */
const CLAUDE = `#!/bin/sh\ncat >/dev/null\necho '${
  JSON.stringify({ type: "result", subtype: "success", result: JSON.stringify(VERDICT) })
}'`;

podsTest(import.meta, "real pods, from an image of dist/", async (t, node) => {
  const { kubectl } = node;
  const image = await node.images.runtime({
    ...counterPack("opt/crucible/domains/baked"),
    "usr/local/bin/claude": CLAUDE,
  });
  await using folder = scratch({
    ...playbookPack("My Book"),
    ...playbookPack("failing", "exit 1"),
    ...counterPack("baked"),
    "boxed/crucible.toml": `[agent]\nbackend = "sandbox"\nagent_cmd = '${LOOK_AROUND}'`,
    "boxed/workflow.star":
      'workflow(type = "playbook", tasks = [agent(name = "look", prompt = "Look.")])',
    ...counterPack("durable", { before: PAUSE }),
  });
  const run = async (args, env) =>
    await crucible(args, { cwd: folder.dir, env: { ...node.env, ...env } });
  async function apply(pack, cluster, ...flags) {
    folder.write({ "profile.toml": profileToml({ image, cluster, rest: SMALL }) });
    const { code, stderr } = await run([
      "deploy",
      "apply",
      `--manifest=${pack}/crucible.toml`,
      "--profile=profile.toml",
      ...flags,
    ]);
    assert.equal(code, 0, stderr);
  }
  async function succeeded(name) {
    const { status, log } = await node.ended(name, "research");
    assert.equal(status.phase, "Succeeded", log);
    return { log, events: parseEvents(sessionFromLog(log)) };
  }
  const ps = async (name) =>
    JSON.parse((await run(["ps", "--json"])).stdout).find((pod) => pod.name === name);
  for (const name of ["research", "rig"]) await kubectl("create", "namespace", name);
  await kubectl("label", "namespace/research", "pod-security.kubernetes.io/enforce=restricted");

  await t.step("T2: a playbook gets its parameter as it was written", async () => {
    await apply("My Book", "", "--name=book", "--pack", `--param=text=${AWKWARD}`);
    const { log, events } = await succeeded("book-loop");
    assert.match(log, /SESSION \(rc=0\)/);
    assert.equal(events.find(({ kind }) => kind === "task_result").output.params.text, AWKWARD);
  });

  await t.step("an invalid verdict does not fail the pod", async () => {
    await apply("failing", "", "--pack");
    assert.match((await succeeded("failing-loop")).log, /SESSION \(rc=3\)/);
  });

  await t.step("a loop runs from a pack in the image, and ps shows where it ended", async () => {
    await apply("baked", "", "--iterations=3");
    const { events } = await succeeded("baked-loop");
    assert.deepEqual(events.filter(({ kind }) => kind === "row").map(({ row }) => row.score), [
      0,
      1,
      2,
      3,
    ]);
    const { phase, restarts, iter } = await ps("baked-loop");
    assert.deepEqual([phase, restarts, iter], ["Succeeded", 0, 3]);
  });

  await t.step("a rendered turn clones with its token, and ends with its verdict", async () => {
    await using repo = gitRepo({ value: "0\n" });
    await using forge = new FakeForge().addRepo("acme/app", repo.dir);
    const { name: issue } = forge.addIssue("acme/app", { title: "Count higher" });
    const port = Number(new URL(forge.url).port);
    await using github = await startRelay(NODE_IP, { host: "127.0.0.1", port });
    const url = `http://${github.address}`;
    const wiring = `[env]\nGITHUB_API_URL = "${url}"
[[secret_env]]\nname = "GITHUB_TOKEN"\nsecret = "github"\nkey = "token"`;
    folder.write({ "profile.toml": profileToml({ image, rest: `${SMALL}\n${wiring}` }) });
    await kubectl(
      ...["create", "secret", "generic", "github", "--namespace=research"],
      `--from-literal=token=${forge.token}`,
    );
    const { stdout } = await run([
      ...["deploy", "render-turn", "--profile=profile.toml", "--name=rank"],
      ...[`--issue=${issue}`, `--repo-url=${url}/acme/app.git`],
    ]);
    await node.apply(stdout);
    const { status, log } = await node.ended("rank", "research");
    assert.equal(status.phase, "Succeeded", log);
    const { message } = status.containerStatuses[0].state.terminated;
    assert.partialDeepStrictEqual(JSON.parse(message), VERDICT);
  });

  await t.step(
    "with a state claim, a loop outlives a killed container and a deleted pod",
    async (t) => {
      const pack = join(await node.volume("one"), "pack/durable");
      const start = () =>
        apply("durable", 'state_pvc = {}\nrig_namespace = "rig"', "--pack", "--iterations=4");
      const inPod = (...argv) =>
        kubectl("exec", "-n", "research", "durable-loop", "-c", "loop", "--", ...argv);
      const paused = () =>
        until(() => exists(join(pack, "paused")), { timeoutMs: 180_000 }).then(
          () => Deno.remove(join(pack, "paused")),
          async () => assert.fail(await node.logs("durable-loop", "research")),
        );
      await start();
      await paused();
      await until(async () => (await ps("durable-loop")).iter === 3);

      await t.step("it listens on loopback only, and its token opens the rig only", async () => {
        assert.deepEqual((await inPod("netstat", "-ltn")).match(/\S+:\d+(?= )/g), [
          "127.0.0.1:7777",
        ]);
        const config = JSON.parse(await inPod("sh", "-c", 'cat "$KUBECONFIG"'));
        const token = `--token=${await inPod("cat", config.users[0].user.tokenFile)}`;
        await kubectl(
          token,
          "create",
          "configmap",
          "made",
          "-n",
          config.contexts[0].context.namespace,
        );
        await assert.rejects(kubectl(token, "get", "secrets", "-n", "research"), /forbidden/);
      });

      // Every process of the pod's own PID namespace, as an out-of-memory kill would end them.
      await inPod("sh", "-c", "kill -KILL -1").catch(() => {});
      await paused();
      await until(async () => (await ps("durable-loop")).restarts === 1);
      await kubectl("delete", "pod", "durable-loop", "-n", "research");
      Deno.writeTextFileSync(join(pack, "go"), "");
      await start();
      const { events } = await succeeded("durable-loop");
      assert.equal(events.filter(({ kind }) => kind === "recovery").length, 2);
      assert.deepEqual(events.filter(({ kind }) => kind === "row").map(({ row }) => row.score), [
        0,
        1,
        2,
        3,
        4,
      ]);
      assert.equal(Deno.readTextFileSync(join(pack, "workspace/value")), "4\n");
    },
  );

  await t.step("the sandbox backend hides the pack from the agent in a pod too", async () => {
    await kubectl("label", "namespace/research", "pod-security.kubernetes.io/enforce-");
    await apply("boxed", "user_namespaces = false", "--pack");
    const { log, events } = await succeeded("boxed-loop");
    assert.deepEqual(events.find(({ kind }) => kind === "task_result").output, { hidden: 1 }, log);
  });

  await t.step(
    "a Job clones with a token, builds without root and pushes with a login",
    async () => {
      await using registry = await startRegistry({ login: true, host: NODE_IP });
      await using repo = gitRepo({
        "a $(HOME)/Containerfile": "FROM scratch\nCOPY Containerfile /\n",
      });
      await using server = startGitServer(dirname(repo.dir), {
        token: "git-token",
        hostname: NODE_IP,
      });
      const builder = await node.images.builder();
      folder.write({
        token: "git-token\n",
        "crucible.toml": `[repo]\nurl = "${server.url}/${basename(repo.dir)}"\n[agent]\n[build.app]
backend = "cluster"
image = "${registry.address}/app"
cluster = { containerfile = "a $(HOME)/Containerfile", context = "a $(HOME)" }`,
      });
      const env = {
        FORGE_GIT_IMAGE: builder,
        FORGE_BUILDER_IMAGE: builder,
        CRUCIBLE_INSECURE_REGISTRIES: registry.address,
        REGISTRY_AUTH_FILE: registry.authFile,
      };
      const built = await run(["build", "app"], { ...env, FORGE_GIT_TOKEN_FILE: "token" });
      assert.match(built.stdout, /\/app@sha256:[0-9a-f]{64}\n$/, built.stderr);
      const refused = await run(["build", "app"], env);
      assert.match(refused.stderr, /the clone step ended with 128.*could not read Username/s);
    },
  );
});
