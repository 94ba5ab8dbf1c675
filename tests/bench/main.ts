// `deno task bench [case...]`: runs each case beside its baseline and prints the ratios.

import { cpus } from "node:os";
import { bookkeeping } from "./cases/bookkeeping.ts";
import { chain, chainWithFiles, loop } from "./cases/commits.ts";
import { confinement } from "./cases/confinement.ts";
import { controller } from "./cases/controller.ts";
import { largeRepository, manyInstances } from "./cases/isolation.ts";
import { flood } from "./cases/output.ts";
import { runLog } from "./cases/run_log.ts";
import { compile, longJournal, manyTasks } from "./cases/scale.ts";

const CASES = {
  chain,
  chainWithFiles,
  loop,
  compile,
  manyTasks,
  manyInstances,
  largeRepository,
  longJournal,
  flood,
  controller,
  runLog,
  bookkeeping,
  confinement,
};

const unknown = Deno.args.find((name) => !Object.hasOwn(CASES, name));
if (unknown) {
  throw new Error(`there is no case "${unknown}"; choose from ${Object.keys(CASES).join(", ")}`);
}

console.log(`${cpus().length} x ${cpus()[0].model}, Deno ${Deno.version.deno}\n`);
console.log("| Case | Time | Baseline | Ratio | Target | Peak memory |\n|---|---|---|---|---|---|");
for (const [name, run] of Object.entries(CASES)) {
  if (Deno.args.length > 0 && !Deno.args.includes(name)) continue;
  for (const { title, ours, baseline, target } of await run()) {
    const ratio = ours.secs / baseline.secs;
    const cells = [
      title,
      `${ours.secs.toFixed(3)} s`,
      `${baseline.secs.toFixed(3)} s`,
      `${ratio.toFixed(2)}x`,
      target ? `${target}x, ${ratio <= target ? "met" : "MISSED"}` : "",
      ours.megabytes ? `${Math.round(ours.megabytes)} MB` : "",
    ];
    console.log(`| ${cells.join(" | ")} |`);
  }
}
