// The flags of `steer` and `stop`, sent to a live loop from another process.

import assert from "node:assert/strict";
import { INCREMENT, inTurn, pack } from "../engine/lanes/research/support.ts";
import { crucible, events, startCrucible, until } from "../support/mod.ts";

const ASK = `echo '{"mode": "block", "handle": "gpus"}' > PROVISIONING_PENDING.json`;
const gate = (name) => `until [ -e "$PACK/${name}" ]; do sleep 0.02; done`;

function live(p) {
  const where = { cwd: p.dir, env: p.env };
  const run = startCrucible(["--iterations", "9"], where);
  return Object.assign(run, {
    async send(...args) {
      const { code, stdout, stderr } = await crucible(args, where);
      assert.equal(code, 0, stderr);
      return stdout;
    },
    prints: (text) => until(() => run.output.stdout.includes(text)),
  });
}

Deno.test("a loop is paused, given a ceiling and a new scope, and stopped gracefully", async () => {
  await using p = pack({ agent: `${inTurn(gate("one"), gate("two"))}\n${INCREMENT}` });
  await using run = live(p);
  await until(() => p.lines("turns").length === 1);
  await run.send("steer", "--budget", "20", "--rescope", "big", "--pause");
  await run.prints("operator: pause");
  p.write({ one: "" });
  await run.prints("paused; go on with");
  assert.match(await run.send("status"), /\(paused\)[^]* of \$20/);
  await run.send("steer", "--resume");
  await until(() => p.lines("turns").length === 2);
  await run.send("stop", "--graceful");
  await run.prints("operator: stop");
  p.write({ two: "" });

  const { stdout } = await run.done;
  assert.match(stdout, /operator: set-budget 20\noperator: rescope big\n/);
  assert.match(stdout, /iter 1 +baseline +1 [^]*iter 2 +keep +2 [^]*stopped: a stop was requested/);
  assert.equal(events(p.path("state"), "segment").at(-1).regime, "big");
});

Deno.test("--approve lets a parked loop go on, and --deny ends it as escalated", async () => {
  await using p = pack({ agent: ASK });
  await using run = live(p);
  const waits = (count) => until(() => events(p.path("state"), "approval_wait").length === count);
  await waits(1);
  assert.match(await run.send("status"), /an approval is pending \(gpus\)/);
  await run.send("steer", "--approve");
  await waits(2);
  await run.send("steer", "--deny", "none to spare");
  const { code, stdout } = await run.done;
  assert.equal(code, 2);
  assert.match(stdout, /^escalated: .*none to spare/m);
});
