import assert from "node:assert/strict";
import { jsonServer } from "../support/json_server.ts";
import { crucible, gitRepo, scratch, startCrucible, until } from "../support/mod.ts";

const RECORD = 'cat >> told; echo "$CRUCIBLE_EVENT: $CRUCIBLE_MESSAGE" > said';

function pack(files) {
  const [folder, home] = [gitRepo(files), scratch()];
  const options = (env) => ({ cwd: folder.dir, env: { HOME: home.dir, ...env } });
  const flags = ["--manifest", "crucible.toml"];
  return {
    folder,
    start: (args) => startCrucible([...flags, ...args], options()),
    run: (args, env) => crucible([...flags, ...args], options(env)),
    command: (...args) => crucible(args, options()),
    told: () =>
      folder.exists("told")
        ? folder.read("told").split("\n").slice(0, -1).map((line) => JSON.parse(line))
        : [],
    [Symbol.asyncDispose]: () => Promise.all([folder, home].map((it) => it[Symbol.asyncDispose]())),
  };
}

const loop = (agent, more = "") =>
  pack({
    "cost": "100\n",
    "agent.sh": agent,
    "crucible.toml": `repo.path = "."
      agent = {backend = "command", agent_cmd = "sh agent.sh", goal = "Be quick"}
      judge = {bench_cmd = "echo METRIC t=$(cat cost) ms", exact = true}
      ${more}`,
  });

Deno.test("a command and a webhook are told how a run ended, and again after a resume", async () => {
  await using hook = jsonServer((_, index) => index === 0 ? new Response("", { status: 503 }) : {});
  await using p = loop("echo $((90 - CRUCIBLE_ITERATION)) > cost");
  await p.run(["--iterations", "1", "--notify", RECORD, "--notify", hook.url]);
  const [notice] = p.told();
  assert.deepEqual([notice.event, notice.outcome, notice.best_score], ["ended", "finished", 89]);
  assert.match(
    p.folder.read("said"),
    /^ended: Crucible ended \(finished\)[^]*Be quick[^]*100 -> 89/,
  );
  assert.deepEqual(hook.requests.map(({ body }) => body.run_id), [notice.run_id, notice.run_id]);

  await p.run(["--resume", "--iterations", "2"]);
  assert.equal(p.told()[1].best_score, 88);
  assert.ok(!p.folder.read("state/session.jsonl").includes(hook.url));
  await p.run(["--iterations", "1"]);
  await p.run(["--resume", "--iterations", "2"]);
  assert.equal(p.told().length, 2);
});

Deno.test("an escalation is told in the agent's words, which mention nobody; the agent never sees the address", async () => {
  await using hook = jsonServer(() => ({}));
  await using p = loop(
    `echo "{\\"reason\\": \\"<!channel> @all [$CRUCIBLE_NOTIFY]\\"}" > ESCALATION.json`,
  );
  assert.equal((await p.run([], { CRUCIBLE_NOTIFY: hook.url })).code, 2);
  const [{ body }, ...more] = hook.requests;
  assert.deepEqual([body.event, more], ["escalated", []]);
  assert.match(body.text, /&lt;!channel&gt; @\u200ball \[\]/);
});

Deno.test("a wait for an approval is told while the run still waits", async () => {
  await using p = loop(
    `echo 1 > cost; echo '{"mode": "block", "handle": "gpus"}' > PROVISIONING_PENDING.json`,
  );
  await using run = p.start(["--iterations", "2", "--notify", RECORD]);
  await until(() => p.told().length > 0);
  assert.match(p.told()[0].text, /waits for you: .*approval \(gpus\)/);
  await run.kill();
  assert.deepEqual(p.told().map(({ event }) => event), ["waiting", "ended"]);
});

Deno.test("a playbook tells of its gate once, and of its end", async () => {
  await using p = pack({
    "crucible.toml": `agent = {backend = "command", agent_cmd = "true"}
      workflow = {type = "playbook", file = "workflow.star"}`,
    "workflow.star":
      'workflow(type = "playbook", tasks = [route(name = "ask", decider = human(), ' +
      'questions = {"go": noul(ask = "Ship it?", drop = ["yes", "no", "uncertain"])})])\n',
  });
  const waited = await p.command("plan", "run", "--notify", RECORD);
  assert.equal(waited.code, 4, waited.stderr);
  await p.command("answer", "ask", "go=yes");
  await p.command("plan", "run", "--resume");
  assert.deepEqual(p.told().map(({ event }) => event), ["waiting", "ended"]);
  assert.match(p.told().map(({ text }) => text).join(), /ask: Ship it\?[^]*the playbook is valid/);
});

Deno.test("a set-up that fails is told, and a notice that fails changes nothing", async () => {
  await using hook = jsonServer(() => new Response("", { status: 404 }));
  await using broken = loop("true", 'workspace.prepare_cmd = "exit 7"');
  await broken.run(["--notify", RECORD]);
  assert.match(broken.told()[0].text, /ended \(error\): .*prepare_cmd failed/);

  await using p = loop("echo 1 > cost");
  const { code, stderr } = await p.run([
    "--iterations",
    "1",
    "--notify",
    "exit 3",
    "--notify",
    hook.url,
  ]);
  assert.equal(code, 0);
  assert.match(
    stderr,
    /not delivered: the command failed: exit 3[^]*not delivered: http:\S+\d answered 404/,
  );
});
