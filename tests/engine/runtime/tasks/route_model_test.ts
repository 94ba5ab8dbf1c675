import assert from "node:assert/strict";
import { parseInference } from "../../../../engine/base/inference/mod.ts";
import { dynamicOptions } from "../../../../engine/runtime/tasks/route/mod.ts";
import { PROTOCOLS } from "../../../../engine/runtime/tasks/route/protocols.ts";
import { jsonServer } from "../../../support/json_server.ts";
import { until } from "../../../support/mod.ts";
import { playbook, prints } from "../../../support/playbook.ts";

const KEY = "sk-decision-canary";
const GATE = `
    read = command(name = "read", run = ${prints({ text: "hi" })})
    gate = route(name = "gate", depends_on = [read], min_confidence = 0.6, questions = {
        "team": choice(ask = "Who?", options = {"web": "the site", "ops": "the servers"}),
        "risk": score(ask = "Risk?", levels = ["low", "mid", "high"]),
        "now": noul(ask = "Now?")})`;

function bound(server, protocol, more = {}) {
  const binding = { role: "decision", protocol, url: server.url, model: "m-1", key_env: "DECIDER" };
  return {
    env: {
      CRUCIBLE_INFERENCE: JSON.stringify({ version: 1, bindings: [binding] }),
      DECIDER: KEY,
      ...more,
    },
  };
}

const SYSTEM_ONE = {
  team: { type: "choice", probabilities: { ops: 0.5, web: 0.5 }, choice: "ops", confidence: 1 },
  risk: { type: "choice", probabilities: { low: 0, mid: 0.6, high: 0.2 } },
  now: { type: "noul", noul: 0.1 },
};

Deno.test("System One is asked once for all questions, and its distributions are recorded", async () => {
  await using server = jsonServer(() => ({ answers: SYSTEM_ONE, extra: 1 }));
  await using pack = playbook(GATE);
  const { row } = await pack.run(bound(server, "system_one"));
  assert.deepEqual(server.requests.map(({ body }) => body), [{
    model: "m-1",
    state: { read: { text: "hi" } },
    questions: {
      now: { type: "noul", instructions: "Now?" },
      risk: {
        type: "choice",
        instructions: "Risk?",
        criteria: { low: null, mid: null, high: null },
      },
      team: {
        type: "choice",
        instructions: "Who?",
        criteria: { web: "the site", ops: "the servers" },
      },
    },
  }]);
  assert.equal(server.requests[0].headers.get("authorization"), `Bearer ${KEY}`);
  assert.deepEqual(row("gate").output, {
    now: { label: "no", confidence: 0.9, probabilities: { yes: 0.1, no: 0.9 } },
    risk: {
      label: "mid",
      confidence: 0.6,
      probabilities: { low: 0, mid: 0.6, high: 0.2 },
      score: 0.625,
      asked_as: "choice",
    },
    team: { label: "uncertain", confidence: 0.5, probabilities: { web: 0.5, ops: 0.5 } },
  });
});

Deno.test("the Decisions API gets JSON text, and a refused or omitted question is uncertain", async () => {
  const probabilities = [{ label: "high", probability: 0.7 }, { label: "low", probability: 0.7 }, {
    label: "mid",
    probability: 0,
  }];
  await using server = jsonServer(() => ({
    answers: [{ type: "refusal", name: "team" }, { type: "score", name: "risk", probabilities }],
  }));
  await using pack = playbook(GATE);
  const { now, risk, team } = (await pack.run(bound(server, "decisions"))).row("gate").output;
  assert.deepEqual(server.requests[0].body, {
    model: "m-1",
    input: '{"read":{"text":"hi"}}',
    questions: [
      { type: "predicate", name: "now", instructions: "Now?" },
      {
        type: "score",
        name: "risk",
        instructions: "Risk?",
        levels: [{ label: "low" }, { label: "mid" }, { label: "high" }],
      },
      {
        type: "choice",
        name: "team",
        instructions: "Who?",
        choices: [{ value: "web", description: "the site" }, {
          value: "ops",
          description: "the servers",
        }],
      },
    ],
  });
  const uncertain = { label: "uncertain", confidence: 0, probabilities: {} };
  assert.deepEqual([now, team], [uncertain, uncertain]);
  assert.deepEqual([risk.label, risk.score, risk.asked_as], ["low", 0.5, "score"]);
});

Deno.test("a decisions binding defaults to OpenAI's URL, and a system_one binding needs its own", () => {
  const parse = (protocol) => {
    const bindings = [{ role: "decision", protocol, model: "m-1" }];
    return parseInference({ CRUCIBLE_INFERENCE: JSON.stringify({ version: 1, bindings }) })
      .decision;
  };
  const { url, protocol } = parse("decisions");
  assert.equal(url ?? PROTOCOLS[protocol].defaultUrl, "https://api.openai.com/v1/decisions");
  assert.throws(() => parse("system_one"), /url/);
});

Deno.test("a malformed reply or a 4xx fails the route at once, without showing the key", async () => {
  const withTeam = (team) => ({ answers: { ...SYSTEM_ONE, team } });
  const twice = { type: "predicate", name: "now", probability: 1 };
  const cases = [
    [new Response(`bad key ${KEY}`, { status: 401 }), /answered 401: bad key \*\*\*/],
    [new Response("<html>"), /not JSON/],
    [{}, /no "answers"/],
    [withTeam(null), /"team" was not answered/],
    [withTeam({ type: "noul", noul: 1 }), /answered as "noul"/],
    [withTeam({ type: "choice", probabilities: { web: 1 } }), /no probability for "ops"/],
    [
      withTeam({ type: "choice", probabilities: { web: 1, ops: 0, hr: 0 } }),
      /"hr", which was not declared/,
    ],
    [withTeam({ type: "choice", probabilities: { web: 1.2, ops: 0 } }), /probability 1.2/],
    [{ answers: { ...SYSTEM_ONE, more: {} } }, /question "more"/],
    [{ answers: [twice, twice] }, /"now" twice/, "decisions"],
  ];
  await using server = jsonServer((_, index) => cases[index][0]);
  await using pack = playbook(GATE);
  for (const [, note, protocol = "system_one"] of cases) {
    const gate = (await pack.run(bound(server, protocol))).row("gate");
    assert.deepEqual([gate.status, gate.attempts], ["fail", 1]);
    assert.match(gate.note, note);
    assert.ok(!pack.read("state/session.jsonl").includes(KEY));
  }
});

Deno.test("429, 5xx and silence are tried three times, honouring Retry-After", async () => {
  const replies = [
    new Response("slow down", { status: 429, headers: { "retry-after": "1" } }),
    new Response("oops", { status: 503 }),
    new Promise(() => {}),
  ];
  await using server = jsonServer((_, index) => replies[index]);
  await using pack = playbook(GATE);
  const gate = (await pack.run(bound(server, "system_one", { CRUCIBLE_DECISION_TIMEOUT: "2s" })))
    .row("gate");
  assert.deepEqual([gate.status, gate.attempts, gate.transport], ["transport", 3, "provider"]);
  assert.match(gate.note, /no answer in 2s/);
  assert.ok(server.requests[1].at - server.requests[0].at >= 990);
});

Deno.test("no binding truncates the plan, a bad one stops it, and a missing key sends nothing", async () => {
  await using server = jsonServer(() => ({}));
  await using pack = playbook(GATE);
  const unbound = await pack.run();
  assert.deepEqual([unbound.reason, unbound.statuses], ["truncated at gate", {
    read: "truncated",
    gate: "truncated",
  }]);
  await assert.rejects(
    pack.run({ env: { CRUCIBLE_INFERENCE: '{"version": 1, "bindings": [], "extra": 1}' } }),
    /CRUCIBLE_INFERENCE is invalid.*extra/,
  );
  const keyless = await pack.run(bound(server, "decisions", { DECIDER: " " }));
  assert.match(keyless.row("gate").note, /DECIDER.*is not set/);
  assert.equal(server.requests.length, 0);
});

Deno.test("a model sees only the items a deterministic route lets by, each with its own options and file", async () => {
  const output = {
    items: ["a", "b", "c"],
    open: { a: true, b: false, c: true },
    picks: {
      a: ["p1", { value: "none", description: "No match" }, { value: "p1", description: "again" }],
      c: ["alone"],
    },
  };
  await using server = jsonServer(() => ({
    answers: { pick: { type: "choice", probabilities: { p1: 0.9, none: 0.1 } } },
  }));
  await using pack = playbook(`
    list = command(name = "list", run = ${prints(output)}, emits = ["items", "open", "picks"])
    each = dict(over = list.items, max_fanout = 3, required = False)
    first = route(name = "first", depends_on = [list], source = list, questions = {"open": noul(ask = "?", drop = ["no", "uncertain"])}, **each)
    look = command(name = "look", run = 'echo "[\\\\"$CRUCIBLE_TASK\\\\"]" >R.json', depends_on = [list], emits_files = ["R.json"], isolated = True, **each)
    match = route(name = "match", depends_on = [list, first, look], when = first.open, min_confidence = 0.5, keyed = [list.picks, list.open],
                  files = ["R.json"], questions = {"pick": choice(ask = "Which?", options = list.picks)}, **each)
    use = command(name = "use", run = "true", depends_on = [list, match], when = match.pick, otherwise = True, **each)
    ask = command(name = "ask", run = "true", depends_on = [list, match], when = match.pick, answers = "uncertain", **each)`);
  const { statuses, row } = await pack.run(bound(server, "system_one"));
  assert.equal(server.requests.length, 1);
  const { state, questions } = server.requests[0].body;
  assert.deepEqual([state.item, state.list.picks, state.files], ["a", output.picks.a, {
    "R.json": ["look[a]"],
  }]);
  assert.deepEqual(questions.pick.criteria, { p1: null, none: "No match" });
  assert.deepEqual(row("match[a]").output.pick.options, [{ label: "p1" }, {
    label: "none",
    description: "No match",
  }]);
  assert.deepEqual(["match[b]", "match[c]", "use[a]", "ask[a]"].map((name) => statuses[name]), [
    "not_taken",
    "fail",
    "pass",
    "not_taken",
  ]);
  assert.match(row("match[c]").note, /2 to 64 options/);
});

Deno.test("a dependency gives at most 64 options, and each label is an identifier", () => {
  const labels = (count) => Array.from({ length: count }, (_, n) => `p${n}`);
  assert.equal(dynamicOptions([...labels(64), "p0"], "list.picks").length, 64);
  assert.throws(() => dynamicOptions(labels(65), "list.picks"), /2 to 64 options, and gives 65/);
  assert.throws(() => dynamicOptions(["a", "x/net 0.17"], "list.picks"), /holds "x\/net 0\.17"/);
});

Deno.test("a resumed run asks only for the decisions it lacks", async () => {
  let holding = true;
  await using server = jsonServer(({ state }) =>
    holding && state.item === "b"
      ? new Promise(() => {})
      : { answers: { go: { type: "noul", noul: 1 } } }
  );
  await using pack = playbook(`
    list = command(name = "list", run = ${prints({ items: ["a", "b", "c"] })}, emits = ["items"])
    gate = route(name = "gate", depends_on = [list], over = list.items, max_fanout = 3, min_confidence = 0.5, questions = {"go": noul(ask = "?")})`);
  const interrupt = new AbortController();
  let decided = 0;
  const first = pack.run({
    ...bound(server, "system_one"),
    signal: interrupt.signal,
    onEvent: ({ kind, key }) => decided += Number(kind === "task_result" && key !== undefined),
  });
  await until(() => decided === 2 && server.requests.length === 3);
  interrupt.abort();
  assert.equal((await first).outcome, "stopped");
  await assert.rejects(pack.run({ resume: true }), /cannot resume: gate needs "decision"/);
  holding = false;
  assert.ok((await pack.run({ ...bound(server, "system_one"), resume: true })).valid);
  assert.deepEqual(server.requests.slice(3).map(({ body }) => body.state.item), ["b"]);
});
