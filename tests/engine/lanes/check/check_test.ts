import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { checkPack } from "../../../../engine/lanes/check/check.ts";
import { BASE_ENV, scratch } from "../../../support/mod.ts";
import { playbook } from "../../../support/playbook.ts";
import { pack, SCORE, WORLD } from "../research/support.ts";
import { verifyRun } from "../../../../engine/lanes/check/verify.ts";
import { runPlan } from "../../../../engine/lanes/playbook/mod.ts";
import { compileWorkflow } from "../../../../dsl/mod.ts";
import { lockWorkspace } from "../../../../engine/runtime/run/lock.ts";

const selftest = (good, bad) =>
  `[judge.selftest]\ngood_cmd = "echo ${good} > value"\nbad_cmd = "echo ${bad} > value"\n`;

async function check(spec, options) {
  await using p = pack(spec);
  const report = await checkPack(p.manifest, { env: p.env, ...options });
  assert.ok(!p.exists("workspace") && !p.exists("state") && !p.exists("turns"));
  return { ...report, db: p.lines("db") };
}

Deno.test("a sound pack passes with no warning, and leaves nothing behind", async () => {
  const { passed, warnings, facts, db } = await check({ tables: selftest(9, 1) + WORLD });
  assert.deepEqual([passed, warnings, db], [true, [], []]);
  assert.ok(facts.includes("self-test: good scores 9 and bad 1"));
});

Deno.test("each way that a pack can be broken is a problem that names the cause", async () => {
  const cases = [
    [{ judgeKeys: "objectiv = 1" }, /did you mean "objective"/],
    [{ agentKeys: 'method_prompt = "gone.md"' }, /method_prompt.*gone\.md/],
    [{ agentKeys: 'goal_file = "gone.md"' }, /goal_file.*gone\.md/],
    [{ agentKeys: 'toolbox_dir = "gone"' }, /gone/],
    [{ judge: "echo oops >&2; exit 4" }, /exit 4: oops/],
    [{ judge: "echo 3" }, /printed no line/],
    [{ judge: `echo '{"valid": "yes"}'` }, /"valid" must be true or false/],
    [{ judge: `echo '{"valid": true}'` }, /"score" must be a finite number/],
    [{ judgeKeys: 'holdout_cmd = "exit 1"' }, /holdout_cmd failed/],
    [{ tables: selftest(1, 1) }, /good must be strictly higher/],
    [{ tables: selftest("x", 1) }, /reading after good_cmd is invalid/],
  ];
  for (const [spec, cause] of cases) {
    const { passed, problems } = await check(spec);
    assert.equal(passed, false, String(cause));
    assert.match(problems.join("\n"), cause);
  }
  assert.ok((await check({ judge: "exit 4" }, { parseOnly: true })).passed);
});

Deno.test("a noisy judge gets its spread reported", async () => {
  const judge = `echo >> "$PACK/n"; echo $(($(wc -l < "$PACK/n") % 3)) > value; ${SCORE}`;
  const { passed, facts, warnings } = await check({ judge });
  assert.ok(passed);
  assert.match(facts.join("\n"), /5 readings: mean/);
  assert.match(warnings.join("\n"), /add \[judge\.selftest\]/);
});

Deno.test("a judge that the agent could edit, and a holdout it could read, draw warnings", async () => {
  await using p = pack({
    judgeKeys: 'holdout_cmd = "sh hidden.sh"\nprotect = ["test/**"]',
    files: { "seed/open.sh": SCORE, "seed/hidden.sh": "", "hidden.sh": `cd seed; ${SCORE}` },
  });
  p.write({ "crucible.toml": p.read("crucible.toml").replace("sh judge.sh", "sh ./open.sh") });
  const warnings = (await checkPack(p.manifest, { env: p.env })).warnings.join("\n");
  assert.match(warnings, /uses open\.sh, which the agent can change/);
  assert.match(warnings, /"test\/\*\*", which matches nothing/);
  assert.match(warnings, /uses hidden\.sh, which the agent can read/);
});

Deno.test("a playbook is compiled with stand-ins, and its reach is listed with no task run", async () => {
  await using p = scratch({
    "crucible.toml": `[agent]\nbackend = "command"\nagent_cmd = "true"
[workflow]\ntype = "playbook"\nfile = "workflow.star"\n[[secret]]\nname = "api"\nenv = "API"`,
    "workflow.star": `params = {"topic": {"type": "string", "required": True}}
workflow(type = "playbook", tasks = [agent(name = "a", prompt = param("topic")), command(name = "b", run = "exit 1")])`,
  });
  const env = { PATH: Deno.env.get("PATH"), API: "hunter2" };
  const { problems, facts } = await checkPack(p.path("crucible.toml"), { env });
  assert.deepEqual(problems, []);
  assert.match(facts.join("\n"), /egress: unrestricted.*\ncredentials: api \(as API.*\nhistory: /);
});

Deno.test("what a playbook's tasks would not find in the environment draws a warning", async () => {
  await using p = playbook(
    `
    fit = command(name = "fit", run = "true", needs = "gpu")
    gate = route(name = "gate", depends_on = [fit], decider = model(min_confidence = 0.5), questions = {"go": noul(ask = "Go?")})
    tell = report(name = "tell", destination = {"kind": "slack"}, template = "t.j2")
    chat = report(name = "chat", destination = {"kind": "slack"}, template = "t.j2", required = False)`,
    { "t.j2": "Done." },
  );
  const warningsWith = async (env) =>
    (await checkPack(p.path("crucible.toml"), { env: { ...BASE_ENV, ...env } })).warnings;
  const gpu = 'the task "fit" runs only with --cap gpu';
  assert.deepEqual(await warningsWith({}), [
    gpu,
    'the route "gate" needs a decision model; bind one in CRUCIBLE_INFERENCE',
    'the report "tell" will fail, since SLACK_WEBHOOK_URL is not set',
  ]);
  const url = "http://127.0.0.1/unused";
  const bindings = [{ role: "decision", protocol: "system_one", url, model: "m", key_env: "KEY" }];
  const env = {
    CRUCIBLE_INFERENCE: JSON.stringify({ version: 1, bindings }),
    SLACK_WEBHOOK_URL: url,
  };
  assert.deepEqual(await warningsWith(env), [
    gpu,
    'the route "gate" will fail, since KEY is not set',
  ]);
  assert.deepEqual(await warningsWith({ ...env, KEY: "made-up" }), [gpu]);
});

Deno.test("a path listed for the sandbox draws a warning until it exists", async () => {
  await using p = pack({
    tables: '[agent.bubblewrap]\nread_only = ["seed"]\nread_write = ["~/cache"]',
  });
  p.write({ "crucible.toml": p.read("crucible.toml").replace('"command"', '"sandbox"') });
  const missing = async () =>
    (await checkPack(p.manifest, { env: { ...p.env, HOME: p.path("home") } })).warnings
      .filter((warning) => warning.includes("does not exist")).join("\n");
  assert.match(await missing(), /^\[agent\.bubblewrap\]\.read_write has ~\/cache, .*does$/);
  p.write({ "home/cache/entry": "" });
  assert.equal(await missing(), "");
});

Deno.test("an agent_cmd script that is not in the workspace draws a warning", async () => {
  await using p = pack({ tables: selftest(9, 1) });
  p.write({ "crucible.toml": p.read("crucible.toml").replace('"$PACK/agent.sh"', "agent.sh") });
  const { warnings } = await checkPack(p.manifest, { env: p.env });
  assert.match(warnings.join("\n"), /^agent_cmd uses agent\.sh, .*inject$/);
});

Deno.test("a deploy profile is checked against the pack", async () => {
  const profile = fileURLToPath(
    new URL("../../../../examples/cluster/profile.toml", import.meta.url),
  );
  const sound = await check({}, { profile, parseOnly: true });
  assert.deepEqual(sound.problems, []);
  assert.match(sound.facts.at(-1), /renders under the profile/);

  const secret = await check({ tables: '[[secret]]\nname = "key"' }, { profile, parseOnly: true });
  assert.match(secret.warnings.join("\n"), /in the pod, .*key/);

  await using folder = scratch({
    "profile.toml": `${Deno.readTextFileSync(profile)}cpu_limt = "1"\n`,
  });
  const broken = await check({}, { profile: folder.path("profile.toml"), parseOnly: true });
  assert.match(broken.problems.join("\n"), /did you mean "cpu_limit"/);
});

Deno.test("a judge finds its file secret in check and verify, as it does in a run", async () => {
  await using p = pack({
    judge: `grep -q made-up "$HOME/licence" && ${SCORE}`,
    tables: '[[secret]]\nname = "licence"\nkind = "file"\npath = "~/licence"',
  });
  const env = { ...p.env, HOME: p.dir, LICENCE: "made-up" };
  assert.deepEqual((await checkPack(p.manifest, { env })).problems, []);
  await p.run({ env, iterations: 1 });
  assert.ok((await verifyRun(p.manifest, { env })).reproduced);
  assert.ok(!p.exists("licence"));
});

Deno.test("a report's address is kept from commands in a loop, check, verify and a bare plan", async () => {
  const tell =
    `tell = report(name = "tell", destination = {"kind": "webhook", "url_env": "OPS_HOOK"}, template = "t.j2", required = False)`;
  await using p = pack({
    judge: `echo "[$OPS_HOOK]" >>"$PACK/seen"; ${SCORE}`,
    files: { "t.j2": "done", "workflow.star": `${tell}\ndefault_autoresearch([tell])` },
  });
  const env = { ...p.env, OPS_HOOK: "no-address" };
  await checkPack(p.manifest, { env });
  await p.run({ env, iterations: 1 });
  await verifyRun(p.manifest, { env });
  const plan = await compileWorkflow(
    `${tell}\nlook = command(name = "look", run = "echo [$OPS_HOOK] bare >>seen")
workflow(type = "playbook", tasks = [look, tell])`,
    { files: { "t.j2": "done" } },
  );
  await runPlan(plan, { env, cwd: p.dir });
  assert.deepEqual([...new Set(p.lines("seen"))], ["[]", "[] bare"]);
});

Deno.test("verify leaves alone a workspace that another run is using", async () => {
  await using p = pack({});
  await p.run({ iterations: 1 });
  using _live = lockWorkspace(p.path("workspace"));
  await assert.rejects(verifyRun(p.manifest, { env: p.env }), /is using the workspace/);
});
