import assert from "node:assert/strict";
import { redactor } from "../../../engine/base/process/mod.ts";
import { fold, Journal, readRun } from "../../../engine/journal/mod.ts";
import { folderName } from "../../../engine/journal/paths.ts";
import { parseEvents } from "../../support/journals.ts";
import { scratch } from "../../support/mod.ts";

const EVENTS = [
  { kind: "run_started", run_id: "r", lane: "playbook", version: "0", params: {} },
  { kind: "note", msg: 'crème "brûlée" 🍮\nsecond line' },
  { kind: "spend", usd: 0.1 },
  { kind: "spend", usd: 0.2 },
  { kind: "shutdown", outcome: "finished", reason: "completed", valid: true },
];

Deno.test("R1: a journal cut at any byte keeps its whole events and takes more", async () => {
  await using folder = scratch();
  const path = folder.path("session.jsonl");
  const journal = Journal.open(path, { now: () => 1 });
  const written = EVENTS.map((event) => journal.append(event));
  journal.close();
  const bytes = Deno.readFileSync(path);
  for (let cut = 0; cut <= bytes.length; cut++) {
    Deno.writeFileSync(path, bytes.subarray(0, cut));
    const whole = written.slice(0, bytes.subarray(0, cut).filter((byte) => byte === 10).length);
    assert.deepEqual(readRun(path), fold(whole));
    const reopened = Journal.open(path, { now: () => 2 });
    const added = reopened.append({ kind: "note", msg: "after" });
    reopened.close();
    assert.deepEqual(parseEvents(folder.read("session.jsonl")), [...whole, added]);
  }
});

Deno.test("readers skip lines that are damaged or of an unknown kind", async () => {
  await using folder = scratch({
    "session.jsonl":
      '{"v":1,"kind":"spend","usd":1}\n\0\0\n[]\n{"v":1,"kind":"new"}\n{"v":1,"kind":"spend","usd":2}\n',
  });
  assert.equal(readRun(folder.dir).spent, 3);
});

Deno.test("spend adds up without the error of binary fractions", () => {
  assert.equal(fold(EVENTS).spent, 0.3);
});

Deno.test("a folder without a journal is named in the error", async () => {
  await using folder = scratch();
  assert.throws(() => readRun(folder.dir), /no run is recorded at .*session\.jsonl/);
});

Deno.test("T2: a name or key becomes one short path part, and different ones stay different", () => {
  const keys = ["../x", "..%2Fx", ".", "a/b", "a\nb", "é".repeat(199) + "a", "é".repeat(199) + "b"];
  const names = keys.flatMap((key) => [folderName({ node: key }), folderName({ node: "n", key })]);
  assert.equal(new Set(names).size, names.length);
  for (const name of names) {
    assert.doesNotMatch(name, /^\.|[/\n]/);
    assert.ok(new TextEncoder().encode(name).length < 250);
  }
});

Deno.test("a short secret that is in an id of Git's by chance leaves the id whole", () => {
  const [commit, token] = [`ab1234${"c".repeat(34)}`, "d".repeat(40)];
  const journal = new Journal({ redact: redactor(["1234", token]) });
  const append = (row) => journal.append({ kind: "row", solved: false, row }).row;
  const row = { iter: 0, decision: "baseline", note: "1234", commit, tree: token };
  assert.deepEqual(append(row), { ...row, note: "***", tree: "***" });
});
