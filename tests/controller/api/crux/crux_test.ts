import assert from "node:assert/strict";
import { ADMIN_TOKEN, startController } from "../../../support/controller.ts";
import { crucible, scratch, startCrucible, until } from "../../../support/mod.ts";
import { PACK, SLOW_PACK } from "./pack.ts";

Deno.test("crux drives a controller", async (t) => {
  await using server = await startController();
  await using folder = scratch({ ...PACK, "state/old.txt": "a run left this" });
  const env = { CONTROLLER_URL: server.url, CONTROLLER_API_TOKEN: ADMIN_TOKEN };
  const crux = (...args) => crucible(["crux", ...args], { env, cwd: folder.dir });
  const ok = async (...args) => {
    const { code, stdout, stderr } = await crux(...args);
    assert.equal(code, 0, stderr);
    return stdout;
  };
  let run;

  await t.step("a folder is uploaded without what its runs left", async () => {
    assert.match(await ok("playbook-upload", "demo", ".", "--description", "a\x1b[2Jb"), /^regis/);
    const { files } = await server.admin.get("/playbooks/demo");
    assert.deepEqual(files.map(({ path }) => path).sort(), Object.keys(PACK).sort());
    assert.match(await ok("playbooks"), /demo +playbook +a\\u001b\[2Jb\n$/);
  });

  await t.step("a refused launch names each flag at fault", async () => {
    const refused = await crux("launch", "demo", "--max-cost", "0", "--iterations", "0");
    assert.equal(refused.code, 1);
    assert.match(refused.stderr, /^error: 422 .*\n {2}--max-cost: .*\n {2}--iterations: /);
    const { stderr } = await crux("--json", "launch", "demo", "--max-cost", "1");
    assert.match(JSON.parse(stderr).error, /topic/);
  });

  await t.step("run-log -f follows a launch to its end, and keeps the terminal safe", async () => {
    const flags = ["--params", '{"topic": "a"}', "--param", "topic=moths", "--max-time", "10m"];
    run = JSON.parse(await ok("launch", "demo", "--max-cost", "1", ...flags, "--json"));
    assert.deepEqual([run.params, run.max_secs], [{ topic: "moths" }, 600]);
    const log = await ok("run-log", run.id, "-f", "--limit", "100");
    assert.equal(
      log,
      (await server.admin.get(`/runs/${run.id}/log`)).text.replaceAll("\x1b", "\\u001b"),
    );
    assert.match(await ok("run-log", run.id, "--task", "write"), /cleared \\u001b\[2J screen/);
    assert.match(await ok("playbook-run", run.key), /finished/);
    assert.match(await ok("graph", run.id, "--mermaid"), /t0\["write<br\/>pass"\][^]*t0 --> t1/);
  });

  await t.step("files arrive byte for byte", async () => {
    assert.equal(await ok("run-file", run.id, "write/a b/é.txt"), "héllo\x1b[2J\n");
    await ok("run-file", run.id, "write/raw.bin", "--out", "out.bin");
    assert.equal((await crux("run-file", run.id, "none", "--out", "out.bin")).code, 1);
    assert.deepEqual([...Deno.readFileSync(folder.path("out.bin"))], [255, 0, 254]);
  });

  await t.step("cancelling a run ends those who follow it", async () => {
    await server.admin.upload("slow", SLOW_PACK);
    const { id } = await server.admin.launch("slow");
    await using follower = startCrucible(["crux", "run-log", id, "--follow"], { env });
    await until(() => follower.output.stdout);
    await ok("cancel", id);
    assert.equal((await follower.done).code, 0);
    assert.equal((await server.admin.get(`/runs/${id}`)).status, "cancelled");
  });

  await t.step("a secret's value comes from standard input", async () => {
    const create = (stdin) => crucible(["crux", "secret-create", "token"], { env, stdin });
    assert.match((await create("")).stderr, /standard input is empty/);
    const { code, stderr } = await create("a-value-for-this-test\n");
    assert.equal(code, 0, stderr);
    assert.match(await ok("secrets"), /token/);
  });

  await t.step("flags outrank the environment, which outranks the file", async () => {
    const whoami = (env, ...flags) =>
      crucible(["crux", "whoami", ...flags], { env: { HOME: folder.dir, ...env } });
    assert.match((await whoami({}, "--url", server.url)).stderr, /401 no API token is set\nSet /);
    const config = `\uFEFFurl = "${server.url}/"\r\napi_token = "${ADMIN_TOKEN}"\r\n`;
    folder.write({ ".config/crux/config.toml": config });
    assert.match((await whoami({})).stdout, /administrator/);
    const wrong = { CONTROLLER_API_TOKEN: "wrong" };
    assert.match((await whoami(wrong)).stderr, /401 the token is unknown/);
    assert.equal((await whoami(wrong, "--api-token", ADMIN_TOKEN)).code, 0);
    folder.write({ ".config/crux/config.toml": 'api_token = "hush\n' });
    const { stderr } = await whoami({}, "--url", server.url);
    assert.match(stderr, /config\.toml:1:/);
    assert.doesNotMatch(stderr, /hush/);
  });

  await t.step("a server that is no controller is named, and is sent no secret", async () => {
    const asked = [];
    await using other = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
      asked.push(request.method);
      return Response.json({ ok: true });
    });
    const args = ["crux", "secret-create", "token", "--url", `http://127.0.0.1:${other.addr.port}`];
    const { code, stderr } = await crucible(args, { env, stdin: "value" });
    assert.deepEqual([code, asked], [1, ["GET"]]);
    assert.match(stderr, /answered 200, and not as a controller does/);
  });

  await t.step("a controller that has stopped is named", async () => {
    await server.process.kill();
    const { code, stderr } = await crux("runs");
    assert.equal(code, 1);
    assert.ok(stderr.startsWith(`error: cannot reach a controller at ${server.url}: `), stderr);
  });
});
