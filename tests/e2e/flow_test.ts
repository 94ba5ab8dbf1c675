import assert from "node:assert/strict";
import { HOSTILE, loopJournal } from "../support/journals.ts";
import { crucible, scratch, until } from "../support/mod.ts";
import { playbook } from "../support/playbook.ts";

Deno.test("flow shows a task's output, log and diff while the run is live and after it ends", async () => {
  await using pack = playbook(
    `
    edit = command(name = "edit", run = "sh edit.sh")
    hold = command(name = "hold", run = "sh hold.sh", depends_on = [edit])
  `,
    {
      "edit.sh": `echo fresh >made.txt; echo working >&2; echo '{"n": 1}'`,
      "hold.sh": `echo >"$MARKS/held"; until [ -e "$MARKS/go" ]; do sleep 0.1; done; echo '{}'`,
    },
  );
  const flow = async () => {
    const { code, stderr } = await crucible(["flow", "--out", "out/flow.json"], { cwd: pack.dir });
    assert.equal(code, 0, stderr);
    const { outcome, graphs: [{ tasks: [edit, hold] }] } = JSON.parse(pack.read("out/flow.json"));
    assert.deepEqual(edit.output, { n: 1 });
    assert.match(edit.log, /working/);
    assert.match(edit.diff, /^diff --git a\/made.txt[^]*\n\+fresh/);
    return [outcome, hold.status];
  };
  await using run = pack.start();
  await until(() => pack.exists("marks/held"));
  assert.deepEqual(await flow(), ["running", "running"]);
  pack.write({ "marks/go": "" });
  const { stdout, stderr } = await run.done;
  assert.ok(!(stdout + stderr).includes("\x1b"), "piped output is plain");
  assert.deepEqual(await flow(), ["finished", "pass"]);
});

Deno.test("flow reads a journal with a torn last line, in the format that --out names", async () => {
  await using folder = scratch({ "my run.jsonl": loopJournal(3).text().slice(0, -20) });
  const starts = {
    "f.html": /^<!doctype html>[^]*unfinished/,
    "f.dot": /^digraph/,
    "f.mmd": /^flowchart/,
  };
  await Promise.all(
    Object.entries(starts).map(async ([out, start]) => {
      const { stdout } = await crucible(["flow", "--session", "my run.jsonl", "--out", out], {
        cwd: folder.dir,
      });
      assert.equal(stdout, `wrote ${out}\n`);
      assert.match(folder.read(out), start);
    }),
  );
});

Deno.test("flow names the cause when it cannot draw, and writes nothing", async () => {
  await using folder = scratch({ "notes.txt": "hello\n", "run.jsonl": loopJournal(1).text() });
  await Promise.all([
    [["--out", "f.html"], 1, /no run is recorded at state/],
    [["--session", "notes.txt", "--out", "f.html"], 1, /notes.txt records no run/],
    [["--session", "run.jsonl", "--out", "notes.txt/f.html"], 1, /cannot write notes.txt/],
    [["--out", "f.pdf"], 2, /must end in one of .html/],
    [["--out", "f.html", "--dd-trace", "1"], 2, /--dd-trace cannot be honoured/],
  ].map(async ([args, expected, message]) => {
    const { code, stderr } = await crucible(["flow", ...args], { cwd: folder.dir });
    assert.match(stderr, message);
    assert.equal(code, expected);
  }));
  assert.ok(!folder.exists("f.html"));
});

Deno.test("plan show --render writes a PNG beside the plan, whatever its tasks are called", async () => {
  const name = JSON.stringify(HOSTILE.split("\n")[0].slice(0, 40) + "\uffff");
  await using folder = scratch({
    "plans/p.toml":
      `version = 1\n[budget]\nusd = 1\n[[task]]\nname = ${name}\nkind = "command"\ncommand = "true"\n`,
  });
  const { stdout, stderr } = await crucible(["plan", "show", "plans/p.toml", "--render"], {
    cwd: folder.dir,
  });
  assert.match(stdout, /\nwrote plans\/p.png\n$/, stderr);
  const png = Deno.readFileSync(folder.path("plans/p.png"));
  assert.equal(new TextDecoder().decode(png.subarray(1, 4)), "PNG");
  assert.ok(png.length > 4000, "it has text in it");
});
