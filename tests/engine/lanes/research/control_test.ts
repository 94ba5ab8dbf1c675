import assert from "node:assert/strict";
import { summaryLines } from "../../../../engine/views/loop_summary.ts";
import { createConnection } from "node:net";
import { createInterface } from "node:readline";
import { requireToken } from "../../../../engine/lanes/bridge.ts";
import { admit } from "../../../../engine/lanes/research/mod.ts";
import { events, until } from "../../../support/mod.ts";
import { costing, decisions, INCREMENT, inTurn, pack, rows, SCORE } from "./support.ts";

const GATE = 'until [ -e "$PACK/go" ]; do sleep 0.02; done';
const ASK = `echo '{"mode": "block", "handle": "gpu"}' > PROVISIONING_PENDING.json`;

/** Starts a run with a bridge on a free loopback port. `ask` sends one request to it. */
async function bridged(p, options = {}, token = undefined) {
  const stop = new AbortController();
  const done = p.run({ ...options, control: { port: 0, token }, signal: stop.signal });
  const port = await until(() =>
    events(p.path("state"), "note").map(({ msg }) => /listens on 127.0.0.1:(\d+)/.exec(msg)?.[1])
      .find(Boolean)
  );
  const open = (request) => {
    const socket = createConnection(Number(port), "127.0.0.1");
    socket.write(`${typeof request === "string" ? request : JSON.stringify(request)}\n`);
    return { socket, lines: createInterface({ input: socket })[Symbol.asyncIterator]() };
  };
  const ask = async (request) => {
    const { socket, lines } = open(request);
    const { value } = await lines.next();
    socket.destroy();
    return JSON.parse(value);
  };
  const reaches = (phase) => until(() => events(p.path("state"), "phase").at(-1)?.phase === phase);
  return { done, open, ask, reaches, [Symbol.asyncDispose]: () => (stop.abort(), done) };
}

Deno.test("STEER.md is delivered once and emptied", async () => {
  await using p = pack({ files: { "STEER.md": "\ufeffTry caching.\r\n" } });
  await p.run({ iterations: 2 });
  assert.match(p.prompt(1), /operator is binding[^]*\nTry caching\.\n/);
  assert.doesNotMatch(p.prompt(2), /caching/);
  assert.equal(p.read("STEER.md"), "");
});

Deno.test("an escalation restores the tree and exits 2, and a malformed one is ignored", async () => {
  const escalate = (json) => `${INCREMENT}; echo '${json}' > ESCALATION.json`;
  await using p = pack({
    agent: inTurn(escalate("{}"), escalate('{"reason": "No GPU"}'), INCREMENT),
  });
  const result = await p.run();
  assert.deepEqual([result.exitCode, result.reason, p.value()], [2, "No GPU", 1]);
  assert.match(result.state.notes.join(), /ignored ESCALATION\.json/);
  assert.equal((await p.run({ resume: true })).outcome, "finished");
});

Deno.test("the bridge steers, pauses, re-scopes and changes the budget, once for each id", async () => {
  await using p = pack({
    agent: `${GATE}; ${INCREMENT}; ${costing(1)}`,
    judge: `test -n "$CRUCIBLE_REGIME" && echo 100 >> "$PACK/regime"; ${SCORE}`,
  });
  await using run = await bridged(p, { iterations: 9 });
  const tail = run.open({ cmd: "tail", from_seq: 1 });
  await run.reaches("iteration");
  const steer = { cmd: "steer", id: "a", text: "Use a heap." };
  assert.deepEqual(await run.ask(steer), { ok: true, cmd: "steer", key: "a" });
  assert.equal((await run.ask(steer)).dup, true);
  assert.match((await run.ask({ ...steer, text: "Other." })).error, /already used/);
  assert.match((await run.ask({ cmd: "approve" })).error, /no approval is pending/);
  assert.match((await run.ask({ cmd: "puase" })).error, /did you mean "pause"/);
  assert.equal((await run.ask("POST / HTTP/1.1")).ok, false);
  await run.ask({ cmd: "pause" });
  p.write({ go: "" });
  await run.reaches("paused");
  const { iter, best_score, paused } = await run.ask({ cmd: "status" });
  assert.deepEqual([iter, best_score, paused], [1, 1, true]);
  await run.ask({ cmd: "rescope", regime: "large" });
  await run.ask({ cmd: "set-budget", usd: 3 });
  await run.ask({ cmd: "resume" });

  const result = await run.done;
  assert.equal(result.outcome, "budget");
  assert.deepEqual(decisions(result), ["baseline", "keep", "baseline", "keep", "keep"]);
  assert.deepEqual(events(result.stateDir, "segment").map((e) => e.baseline_score), [0, 1]);
  assert.equal(p.lines("regime").length, 7 + 3 + 3, "a new baseline and two keeps");
  assert.deepEqual([2, 3].map((n) => p.prompt(n).split("Use a heap.").length - 1), [1, 0]);
  const ledger = p.lines("state/admissions.jsonl").map((line) => JSON.parse(line));
  assert.deepEqual(ledger.flatMap(({ outcome }) => outcome ?? []).sort(), [
    ...Array(5).fill("applied"),
    "rejected",
  ]);
  const tailed = (await Array.fromAsync(tail.lines)).map((line) => JSON.parse(line));
  tail.socket.destroy();
  assert.deepEqual([tailed[1].seq, tailed.at(-1).kind], [1, "shutdown"]);
});

Deno.test("a bridge with a token refuses requests without it, and abort ends a turn", async () => {
  await using p = pack({ agent: GATE });
  await using run = await bridged(p, {}, "sesame");
  await run.reaches("iteration");
  for (const token of [undefined, "guess"]) {
    assert.match((await run.ask({ cmd: "abort", token })).error, /token/);
  }
  await run.ask({ cmd: "abort", token: "sesame" });
  assert.equal((await run.done).outcome, "stopped");
});

Deno.test("the bridge needs a token for any address but loopback", () => {
  for (const host of ["0.0.0.0", "::", "127.0.0.1.example"]) {
    assert.throws(() => requireToken(host), /needs a token/);
    requireToken(host, "sesame");
  }
  for (const host of ["127.0.0.1", "::1", "localhost"]) requireToken(host);
});

Deno.test("a blocking approval parks the run: a grant re-scopes, a denial escalates", async () => {
  await using p = pack({ agent: inTurn(ASK, INCREMENT, ASK) });
  await using run = await bridged(p, { iterations: 4 });
  await run.reaches("parked");
  await run.ask({ cmd: "approve" });
  await until(() => events(p.path("state"), "approval_wait").length === 2);
  await run.ask({ cmd: "deny", reason: "Too dear" });
  const result = await run.done;
  assert.deepEqual(decisions(result), ["baseline", "discarded", "baseline", "keep", "discarded"]);
  assert.deepEqual([result.outcome, result.reason], ["escalated", "Too dear"]);
});

Deno.test("an approval that does not come in time escalates, and `continue` never parks", async () => {
  await using p = pack({ agent: inTurn(`${INCREMENT}; ${ASK.replace("block", "continue")}`, ASK) });
  const result = await p.run({ maxParkSecs: 0.2 });
  assert.deepEqual([rows(result)[0].decision, result.outcome], ["keep", "escalated"]);
  assert.match(result.reason, /--max-park/);
});

Deno.test("under noWait a pause ends the process, and does not put off the end of an idle loop", async () => {
  await using p = pack({ agent: GATE });
  await using unbroken = pack({ agent: "true" });
  const onEvent = ({ kind, iter }) => {
    if (kind === "iteration_started" && iter === 1) admit(p.path("state"), { input: "pause" });
    if (kind === "input") p.write({ go: "" });
  };
  const { outcome, reason, exitCode } = await p.run({ maxSecs: 600, noWait: true, onEvent });
  assert.deepEqual([outcome, reason, exitCode], ["waiting", "it is paused", 4]);
  const expected = decisions(await unbroken.run({ maxSecs: 600 }));
  assert.deepEqual(decisions(await p.run({ resume: true })), expected);
});

Deno.test("control.json stops the run at a checkpoint, and a resume re-arms all but stops", async () => {
  const stop = `echo '{"stop": true}' > "$PACK/state/control.json"`;
  await using p = pack({ agent: `${INCREMENT}\n${inTurn(stop)}` });
  assert.deepEqual([(await p.run()).outcome, p.value()], ["stopped", 1]);
  admit(p.path("state"), { input: "stop" });
  admit(p.path("state"), { input: "steer", text: "Left over." });
  const admitted = Date.now();
  await until(() => Date.now() > admitted);
  assert.equal((await p.run({ resume: true })).outcome, "finished");
  assert.match(p.prompt(2), /Left over/);
});

Deno.test("steering that comes too late for a turn is shown, and a resume delivers it", async () => {
  await using p = pack();
  const onEvent = ({ kind }) => {
    if (kind === "agent_start") admit(p.path("state"), { input: "steer", text: "Try a heap." });
  };
  const { state } = await p.run({ iterations: 1, onEvent });
  assert.match(summaryLines(state, { manifest: "m" }).join("\n"), /no turn got.*Try a heap/);
  await p.run({ resume: true, iterations: 2 });
  assert.match(p.prompt(2), /Try a heap/);
});

Deno.test("T1: a STEER.md or a goal that is not UTF-8 is named, and left as it is", async () => {
  const utf16 = new Uint8Array(Uint16Array.from("Try a heap.", (c) => c.charCodeAt(0)).buffer);
  const latin1 = Uint8Array.from("Plus v\xe9loce", (c) => c.charCodeAt(0));
  await using p = pack({ files: { "STEER.md": utf16, "goal.md": latin1 } });
  const notes = [];
  await p.run({ iterations: 1, onEvent: ({ kind, msg }) => kind === "note" && notes.push(msg) });
  assert.match(notes.join("\n"), /ignored STEER.md: .*save it as UTF-8/);
  assert.doesNotMatch(p.prompt(1), /Steering/);
  assert.deepEqual(Deno.readFileSync(p.path("STEER.md")), utf16);
  await assert.rejects(p.run({ goalFile: p.path("goal.md") }), /goal.md: it is not UTF-8/);
});
