import assert from "node:assert/strict";
import stringWidth from "string-width";
import { fold } from "../../../engine/journal/mod.ts";
import { inlineImage } from "../../../engine/views/image/mod.ts";
import { drawFrame } from "../../../engine/views/live/frame.ts";
import { fanOutJournal, HOSTILE, journal, loopJournal } from "../../support/journals.ts";

function frame(events, options) {
  const state = fold(events);
  return drawFrame(state, {
    columns: 79,
    rows: 12,
    now: state.updatedAt + 3000,
    colour: false,
    ...options,
  });
}

Deno.test("a playbook's frame shows the open instance, what its agent does, and both ceilings", () => {
  const { events } = fanOutJournal(8);
  const text = frame(events.slice(0, events.findLastIndex(({ kind }) => kind === "agent") + 1))
    .join("\n");
  assert.match(text, /2 of 3 tasks/);
  assert.match(text, /audit .*6 passed, 1 failed, 1 running of 8/);
  assert.match(text, /audit\[item-7\] +3\.0s +Bash grep -rn cache/);
  assert.match(text, /spent \$0\.88 of \$50\.00 .* time 58\.0s of 2h/);
});

Deno.test("a loop's frame shows the iteration and the trend", () => {
  const { events } = loopJournal(13);
  const text = frame(
    events.slice(0, events.findLastIndex(({ kind }) => kind === "task_started") + 1),
  ).join("\n");
  assert.match(text, /iteration 13 of 13/);
  assert.match(text, /ms 120 → 101\.25, 2 kept +[▁-█]{11}×[▁-█]\n/);
  assert.match(text, /✓ propose +40\.0s +\$0\.25\n +● measure/);
});

Deno.test("among many tasks, the running and the failed stay in view", () => {
  const run = journal();
  run.admit(Array.from({ length: 500 }, (_, n) => ({ name: `t${n}`, required: false })));
  for (let n = 0; n < 300; n++) run.settle(`t${n}`, { status: n === 3 ? "fail" : "pass" });
  run.begin("t300");
  assert.match(frame(run.events).join("\n"), /✗ t3 [^]*● t300 [^]*and 491 more/);
});

Deno.test("T2: a frame fits any terminal, and a task's text cannot drive it", () => {
  const text = `${HOSTILE}${"漢字👩‍👩‍👧e\u0301".repeat(40)}`;
  for (const { events } of [fanOutJournal(1, text), loopJournal(2, text)]) {
    for (let cut = 0; cut <= events.length; cut++) {
      for (const [columns, rows] of [[79, 12], [20, 3], [1, 1]]) {
        const lines = frame(events.slice(0, cut), { columns, rows });
        assert.ok(lines.length <= rows);
        for (const line of lines) {
          assert.ok(stringWidth(line) <= columns, line);
          assert.doesNotMatch(line, /\p{Cc}/u);
        }
      }
    }
  }
});

Deno.test("a picture goes inline only to a terminal known to show it", () => {
  const png = new Uint8Array(4000).fill(7);
  const chunks = inlineImage(png, { TERM: "xterm-kitty" }).split("\x1b\\").slice(0, -1);
  assert.deepEqual(chunks.map((chunk) => chunk.match(/m=(\d);/)[1]), ["1", "0"]);
  assert.deepEqual(Uint8Array.fromBase64(chunks.map((chunk) => chunk.split(";")[1]).join("")), png);
  assert.match(inlineImage(png, { TERM_PROGRAM: "iTerm.app" }), /1337;File=inline=1;size=4000:/);
  assert.equal(inlineImage(png, { TERM: "xterm-256color" }), undefined);
  assert.equal(inlineImage(png, { LC_TERMINAL: "iTerm2", TMUX: "1" }), undefined);
});
