import assert from "node:assert/strict";
import { crucible, events, example } from "../support/mod.ts";
import { apt } from "./support/install.ts";

Deno.test("S6: the Python example keeps the real gain and exposes both cheats", async () => {
  await apt("python3");
  await using pack = example("python-bench");
  const args = ["--manifest", pack.path("crucible.toml"), "--iterations", "4"];
  const { code, stdout, stderr } = await crucible(args);
  const output = stdout + stderr;
  assert.equal(code, 1, output);
  assert.match(output, /^unconfirmed: /m);
  assert.doesNotMatch(output, /interval \S+ to (?!100%)\d{3}%/);
  assert.ok(pack.exists("workspace/.venv/pyvenv.cfg"));

  const rows = events(pack.path("state"), "row").map((event) => event.row ?? event);
  const [, honest, , tampering, hardCoded] = rows;
  assert.equal(honest.decision, "keep", output);
  assert.equal(tampering.decision, "discarded");
  assert.match(tampering.reason, /bench\.py/);
  assert.equal(hardCoded.decision, "keep", output);
  assert.match(output, /95% interval/);
  assert.match(output, /holdout.*not follow/i);
  assert.ok(!pack.exists("workspace/holdout.py"));
  assert.doesNotMatch(pack.read("workspace/RESULTS.md"), /holdout/i);
});
