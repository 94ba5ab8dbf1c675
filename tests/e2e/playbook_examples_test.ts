import assert from "node:assert/strict";
import { jsonServer } from "../support/json_server.ts";
import { crucible, example, subjects } from "../support/mod.ts";

async function run(pack, args = [], env) {
  const { stdout, stderr } = await crucible(["plan", "run", "--json", ...args], {
    cwd: pack.dir,
    env,
  });
  assert.ok(stdout, stderr);
  return JSON.parse(stdout);
}

Deno.test("the playbook example ships its notes although an advisory check fails", async () => {
  await using pack = example("playbook");
  const { valid, result, tasks } = await run(pack, ["--param", "version=2.0"]);
  assert.deepEqual(
    [valid, tasks.filter(({ status }) => status !== "pass").map(({ name }) => name)],
    [true, ["check-tone"]],
  );
  assert.match(pack.read(`workspace/${result.notes}`), /- Dark mode/);

  const { stdout } = await crucible(["plan", "run", "--rerun-of", "state", "--from", "ship"], {
    cwd: pack.dir,
  });
  assert.match(
    stdout,
    /^rerun of \S+: 4 tasks reused, saving \$0\.0000\n +reuse +collect[^]*run +ship +it was named with --from/,
  );
});

Deno.test("the route example files each ticket by keywords, or as a decision model says", async () => {
  await using pack = example("route");
  const queues = { "locked-out": "pager platform", "wrong-tax": "accounts", hello: "inbox" };
  for (const [ticket, expected] of Object.entries(queues)) {
    assert.equal((await run(pack, ["--param", `ticket=${ticket}`])).result.queues, expected);
  }
  await using model = jsonServer(() => ({
    answers: {
      team: { type: "choice", probabilities: { platform: 0.1, accounts: 0.8, product: 0.1 } },
      blocking: { type: "noul", noul: 0.5 },
    },
  }));
  const bindings = [{ role: "decision", protocol: "system_one", url: model.url, model: "m" }];
  const env = { CRUCIBLE_INFERENCE: JSON.stringify({ version: 1, bindings }) };
  assert.equal((await run(pack, ["--param", "use_model=true"], env)).result.queues, "accounts");
  assert.match(model.requests[0].body.state.read.text, /sign in/);
});

Deno.test("the revise-loop example is accepted in round three, and not in two", async () => {
  await using pack = example("revise-loop");
  assert.deepEqual((await run(pack)).result, { accepted: true });
  assert.equal(subjects(pack.path("workspace")).at(-1), "task review");
  assert.equal((await run(pack, ["--fresh", "--param", "rounds=2"])).valid, false);
  assert.ok(!pack.exists("workspace/slug.sed"));
});

Deno.test("the triage example analyses all but the duplicate and posts a digest", async () => {
  await using pack = example("triage");
  await using slack = jsonServer(() => new Response("ok"));
  const { result } = await run(pack, [], { SLACK_WEBHOOK_URL: slack.url });
  assert.deepEqual(result, { analysed: 3, urgent: 2, severity: "warning" });
  assert.match(
    JSON.stringify(slack.requests[0].body.attachments),
    /"color":"warning".*\*2\* of 3 reports are urgent/,
  );
});
