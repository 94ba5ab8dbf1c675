import assert from "node:assert/strict";
import { join } from "node:path";
import { compileWorkflow } from "../../dsl/mod.ts";
import { awakeNow } from "../../engine/base/awake.ts";
import { watchdog } from "../../engine/base/process/watchdog.ts";
import * as library from "../../engine/mod.ts";
import { BASE_ENV, example, ROOT } from "../support/mod.ts";
import { playbook } from "../support/playbook.ts";

const { compileFile, loadManifest, readRun, rehearse, runPlaybook, runResearch } = library;
const env = BASE_ENV;

// These serve the whole process and do not keep it alive, so they are no leak of the first run.
watchdog();
awakeNow();

/** Fails on a leaked resource or operation, and on printing, exiting or handling a signal. */
function test(name, body) {
  Deno.test(name, { sanitizeOps: true, sanitizeResources: true, sanitizeExit: true }, async () => {
    const used = [];
    using spies = new DisposableStack();
    for (
      const [object, keys] of [
        [console, ["log", "info", "warn", "error"]],
        [Deno.stdout, ["write", "writeSync"]],
        [Deno.stderr, ["write", "writeSync"]],
        [Deno, ["addSignalListener"]],
      ]
    ) {
      for (const key of keys) {
        const original = object[key];
        object[key] = () => void used.push(key);
        spies.defer(() => object[key] = original);
      }
    }
    await body();
    assert.deepEqual([used, Deno.exitCode], [[], 0]);
  });
}

test("the engine exports only what the manual documents", () => {
  const manual = Deno.readTextFileSync(join(ROOT, "docs/library.md"));
  assert.deepEqual(Object.keys(library).filter((name) => !manual.includes(`\`${name}`)), []);
});

test("a playbook and two loops run at once, each with its own events and record", async () => {
  await using book = example("playbook");
  await using short = example("counter");
  await using long = example("counter");
  const heard = [[], [], []];
  const options = (index) => ({ env, onEvent: (event) => heard[index].push(event.kind) });
  const runs = await Promise.all([
    runPlaybook(book.path("crucible.toml"), options(0)),
    runResearch(short.path("crucible.toml"), { ...options(1), iterations: 1 }),
    runResearch(long.path("crucible.toml"), { ...options(2), iterations: 2 }),
  ]);
  for (const kinds of heard) {
    assert.deepEqual([kinds[0], kinds.at(-1)], ["run_started", "shutdown"]);
  }
  const [played, ...loops] = runs.map(({ stateDir }) =>
    JSON.parse(JSON.stringify(readRun(stateDir).summary))
  );
  assert.deepEqual([played.valid, played.result], [true, { notes: "release/NOTES.md" }]);
  assert.deepEqual(loops.map(({ standing, rows }) => [standing.best, rows.length]), [[1, 2], [
    2,
    3,
  ]]);
});

test("a signal stops a playbook, which can be read while live and then resumed", async () => {
  await using pack = playbook(`
    a = command(name = "a", run = "true")
    b = command(name = "b", run = "test -e $MARKS/go || { echo waiting; sleep 600; }")`);
  const stop = new AbortController();
  let live;
  const stopped = await pack.run({
    signal: stop.signal,
    onLine() {
      live = readRun(pack.path("state")).summary;
      stop.abort();
    },
  });
  assert.equal(stopped.outcome, "stopped");
  assert.deepEqual([live.ended, live.tasks.map(({ name }) => name)], [false, ["a"]]);
  pack.write({ "marks/go": "" });
  assert.equal((await pack.run({ resume: true })).valid, true);
});

test("a signal stops a loop, which can then be resumed", async () => {
  await using pack = example("counter");
  const stop = new AbortController();
  const stopped = await runResearch(pack.path("crucible.toml"), {
    env,
    iterations: 2,
    signal: stop.signal,
    onEvent: ({ kind, iter }) => kind === "agent_start" && iter === 2 && stop.abort(),
  });
  assert.equal(stopped.outcome, "stopped");
  await runResearch(pack.path("crucible.toml"), { env, resume: true });
  assert.equal(readRun(pack.path("state")).summary.standing.best, 2);
});

test("a callback that throws ends the run with its error, and frees the pack", async () => {
  await using pack = playbook(`a = command(name = "a", run = "true")`);
  const onEvent = ({ kind }) => assert.notEqual(kind, "task_started", "mine");
  await assert.rejects(pack.run({ onEvent }), /mine/);
  assert.equal((await pack.run()).valid, true);
});

test("a signal ends a rehearsal and a compile", async () => {
  const stop = new AbortController();
  const options = { signal: stop.signal, onEvent: () => stop.abort() };
  await assert.rejects(rehearse(join(ROOT, "examples/route"), options), { name: "AbortError" });
  await assert.rejects(compileWorkflow("", options), { name: "AbortError" });
});

test("a pack's files are loaded and compiled, and mistakes are UserErrors", async () => {
  const pack = join(ROOT, "examples/triage");
  assert.equal((await loadManifest(join(pack, "crucible.toml"))).agent.backend, "command");
  assert.equal((await compileFile(join(pack, "workflow.star"))).result, "digest");
  await assert.rejects(loadManifest(join(pack, "missing.toml")), library.UserError);
  await assert.rejects(compileWorkflow("x = ("), library.SourceError);
  await assert.rejects(
    compileWorkflow('prompt_file("fix.md")', { files: { "fixx.md": "" } }),
    /did you mean "fixx.md"/,
  );
  assert.throws(() => readRun(pack), library.UserError);
});
