// What a sandbox adds to a command, and to the time that a timed score is taken from. Needs bubblewrap.

import { join } from "node:path";
import { openProcesses } from "../../../engine/host/confine/mod.ts";
import { loadManifest } from "../../../engine/pack/manifest/mod.ts";
import { gitRepo } from "../../support/mod.ts";

const ROUNDS = 101;
const SLEEP = 0.1;
const BUDGET_SECS = 0.05;

const median = (values) => ({ secs: values.toSorted((a, b) => a - b)[values.length >> 1] / 1000 });

export async function confinement() {
  await using tree = gitRepo({ "pack/crucible.toml": "[agent]" });
  const manifest = await loadManifest(tree.path("pack/crucible.toml"));
  const stateDir = join(manifest.packDir, "state");
  const env = Deno.env.toObject();
  await using processes = await openProcesses(manifest, { env, stateDir, backend: "sandbox" });
  const subjects = { ours: { step: "bench_cmd", tree: tree.dir }, baseline: undefined };
  const [whole, scored] = [{ ours: [], baseline: [] }, { ours: [], baseline: [] }];
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, subject] of Object.entries(subjects)) {
      const began = performance.now();
      const exit = await processes.shell(`sleep ${SLEEP}`, { cwd: tree.dir, subject });
      if (exit.code !== 0) throw new Error(exit.hint ?? exit.stderr);
      whole[name].push(performance.now() - began);
      scored[name].push(exit.durationMs);
    }
  }
  const row = (title, times, target) => ({
    title,
    ours: median(times.ours),
    baseline: median(times.baseline),
    target,
  });
  return [
    row(`\`sleep ${SLEEP}\` in a sandbox, from call to return`, whole, 1 + BUDGET_SECS / SLEEP),
    row("The same, as a timed score", scored, 1.01),
  ];
}
