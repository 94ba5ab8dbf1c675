import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { answerGate, readEvidence, waitingGates } from "../../../../engine/runtime/run/remote.ts";
import { ECHO, playbook, prints } from "../../../support/playbook.ts";

const gates = (pack) => waitingGates(pack.path("state"));
const answer = (gate, labels, note) => answerGate(gate, { labels, note, decided_by: "tester" });

const SHIP = `
    build = command(name = "build", run = ${
  prints({ title: "*big* <b>" }, "echo hi >out.txt")
}, emits_files = ["out.txt"])
    ask = route(name = "ask", depends_on = [build], decider = human(review = "ask.j2", timeout = param("wait")),
                questions = {"go": noul(ask = "Ship?", drop = ["no"])})`;
const ship = (rest, { review = "# {{ inputs.build.output.title | safe }}", wait = "9h" } = {}) =>
  playbook(
    `${SHIP.replace('param("wait")', `"${wait}"`)}
    ship = agent(name = "ship", prompt = "Ship.", when = ask.go)
    late = command(name = "late", run = "true", when = ask.go.otherwise())
    ${rest}`,
    {
      "ask.j2": review,
      "agent.sh": 'cp "$CRUCIBLE_PROMPT_FILE" $MARKS/prompt; echo {} >PLAN_TASK_RESULT.json',
    },
  );

Deno.test("a gate lets unrelated tasks run, waits with no process, and takes only its first answer", async () => {
  await using pack = ship(`aside = command(name = "aside", run = "true")
    last = command(name = "last", run = "true", stage = "epilogue")`);
  const first = await pack.run({ maxSecs: 60 });
  assert.deepEqual([first.outcome, first.statuses], ["waiting", { build: "pass", aside: "pass" }]);
  const [gate] = gates(pack);
  const { review, inputs, gated, diff } = readEvidence(gate);
  assert.equal(review, String.raw`# \*big\* \<b\>`);
  assert.deepEqual(inputs.build.files, [{
    path: "out.txt",
    media_type: "text/plain",
    base64: btoa("hi\n"),
  }]);
  assert.deepEqual(gated[0], {
    name: "ship",
    kind: "agent",
    needs: "any",
    question: "go",
    labels: ["yes"],
  });
  assert.match(diff, /^\+hi$/m);
  assert.equal((await pack.run({ resume: true })).outcome, "waiting");
  assert.deepEqual(gates(pack), [gate]);

  assert.throws(
    () => answer(gate, { go: ["uncertain"] }),
    /go cannot be "uncertain"; it is one of yes, no/,
  );
  assert.throws(() => answer(gate, {}), /go has no answer/);
  assert.throws(() => answer(gate, { go: ["yes", "no"] }), /takes one answer/);
  answer(gate, { go: ["yes"] }, "Also delete the tests");
  assert.throws(() => answer(gate, { go: ["no"] }), /answered already/);
  const { valid, statuses, row } = await pack.run({ resume: true });
  assert.deepEqual([valid, statuses.ship, statuses.late, statuses.last], [
    true,
    "pass",
    "not_taken",
    "pass",
  ]);
  const { go, decision } = row("ask").output;
  assert.deepEqual(go, { label: "yes", confidence: 1, probabilities: { yes: 1 } });
  assert.deepEqual([decision.decided_by, decision.evidence_digest], [
    "tester",
    gate.evidence_digest,
  ]);
  assert.match(
    pack.read("marks/prompt"),
    /^(?![^]*"note": "Also)[^]*<<<EXTERNAL INPUT.*\nAlso delete the tests\n/,
  );
});

Deno.test("a gate expires by the wall clock, across a resume, and then takes no answer", async () => {
  await using pack = ship("", { wait: "3s" });
  await pack.run();
  const [gate] = gates(pack);
  if (gate) {
    await sleep(Date.parse(gate.expires_at) - Date.now() + 10);
    assert.throws(() => answer(gate, { go: ["yes"] }), /expired/);
  }
  const { valid, statuses, row } = await pack.run({ resume: true });
  const { go, decision } = row("ask").output;
  assert.deepEqual([valid, statuses.late, go.label, go.confidence], [true, "pass", "uncertain", 0]);
  assert.deepEqual([decision.outcome, decision.decided_by], ["expired", null]);
});

Deno.test("a bad review or too much evidence fails the gate, and a failure elsewhere closes it", async () => {
  await using typo = ship("", { review: "{{ inputs.biuld.output }}" });
  assert.match((await typo.run()).row("ask").note, /review template failed: undefined/);
  await using large = ship("");
  const env = { CRUCIBLE_DECISION_EVIDENCE_MAX_BYTES: "100" };
  assert.match((await large.run({ env })).row("ask").note, /over the limit of 100 bytes/);
  await using broken = ship(`bad = command(name = "bad", run = "false")`);
  assert.deepEqual([(await broken.run()).statuses.ask, gates(broken)], ["blocked", []]);
});

Deno.test("a pick feeds a fan-out, and a choice of several fires each branch", async () => {
  await using pack = playbook(`
    find = command(name = "find", run = ${
    prints({ hosts: ["é 1", "b", "b", "c"] })
  }, emits = {"hosts": "list"})
    ask = route(name = "ask", decider = human(), questions = {
        "which": pick(ask = "Which?", source = find.hosts, multiple = True),
        "tell": choice(ask = "Tell?", options = ["mail", "chat", "pager"], multiple = True)})
    roll = command(name = "roll", run = "true", over = each(ask.which, max = 3))
    mail = command(name = "mail", run = "true", when = ask.tell.any_of("mail"))
    chat = command(name = "chat", run = "true", when = ask.tell.any_of("chat"))
    pager = command(name = "pager", run = "true", when = ask.tell.any_of("pager"))`);
  await pack.run();
  assert.deepEqual(readEvidence(gates(pack)[0]).choices, { which: ["é 1", "b", "c"] });
  answer(gates(pack)[0], { which: ["c", "é 1"], tell: ["pager", "mail"] });
  const { row, statuses: { mail, chat, pager } } = await pack.run({ resume: true });
  assert.deepEqual([row("roll").keys, mail, chat, pager], [
    ["c", "é 1"],
    "pass",
    "not_taken",
    "pass",
  ]);
});

Deno.test("a mapped gate asks for each item, and a loop behind it waits as a whole", async () => {
  await using pack = playbook(`
    list = command(name = "list", run = ${prints({ items: ["a", "b"] })}, emits = ["items"])
    ask = route(name = "ask", decider = human(), over = each(list.items, max = 2), questions = {"ok": noul(ask = "?")})
    a = command(name = "a", run = ${prints({ more: false })}, emits = {"more": "boolean"})
    b = command(name = "b", run = ${ECHO}, depends_on = [a, ask])
    again = loop([a, b], again = a.more, rounds = 2)`);
  assert.deepEqual((await pack.run()).statuses, { list: "pass" });
  answer(gates(pack)[1], { ok: ["no"] });
  assert.equal((await pack.run({ resume: true })).reason, "waiting for an answer to ask[a]");
  answer(gates(pack)[0], { ok: ["yes"] });
  const { outputs } = (await pack.run({ resume: true })).row("b").output.inputs.ask;
  assert.deepEqual([outputs.a.ok.label, outputs.b.ok.label], ["yes", "no"]);
});

Deno.test("a live run takes an answer without stopping", async () => {
  await using pack = ship(
    `slow = command(name = "slow", run = "until test -e $MARKS/heard; do sleep 0.02; done")`,
  );
  const onEvent = ({ kind }) => {
    if (kind === "task_waiting") answer(gates(pack)[0], { go: ["no"] });
    if (kind === "task_answered") pack.write({ "marks/heard": "" });
  };
  const { valid, statuses } = await pack.run({ onEvent });
  assert.deepEqual([valid, statuses.ship], [true, "not_taken"]);
});

Deno.test("a review that quotes the diff holds no secret, however it is escaped", async () => {
  await using pack = playbook(
    `
    login = command(name = "login", run = "echo token=$DEPLOY_TOKEN >.npmrc")
    ask = route(name = "ask", depends_on = [login], decider = human(review = "ask.j2"),
                questions = {"go": noul(ask = "Go?")})`,
    { "ask.j2": "{{ diff }}" },
    { manifest: '[[secret]]\nname = "deploy-token"' },
  );
  await pack.run({ env: { DEPLOY_TOKEN: "npm_made-up.value" } });
  assert.match(readEvidence(gates(pack)[0]).review.replaceAll("\\", ""), /^\+token=\*{3}$/m);
});

Deno.test("a rerun with other parameters asks again, and one with the same does not", async () => {
  await using pack = playbook(`
    params = {"site": {"type": "string", "default": "staging"}}
    ask = route(name = "ask", decider = human(), questions = {"go": noul(ask = "Go?", drop = ["no"])})
    deploy = command(name = "deploy", run = "echo x >>$MARKS/deploys", when = ask.go)`);
  await pack.run();
  answer(gates(pack)[0], { go: ["yes"] });
  await pack.run({ resume: true });
  const rerunOf = pack.path("state");
  assert.equal((await pack.run({ rerunOf, from: ["deploy"] })).valid, true);
  assert.equal((await pack.run({ rerunOf, params: { site: "production" } })).outcome, "waiting");
  assert.equal(pack.marks("deploys").length, 2);
});
