// Runs the pack once for each width, all at once, and names the width that wastes least.

import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { runPlaybook } from "@crucible/crucible/engine";

const widths = Deno.args.length > 0 ? Deno.args : ["30", "50", "70"];
const scratch = Deno.makeTempDirSync({ prefix: "crucible-sweep-" });

// The library handles no signals, so the script passes Ctrl-C on.
const interrupted = new AbortController();
Deno.addSignalListener("SIGINT", () => interrupted.abort());

async function measure(width: string, index: number): Promise<{ width: string; wasted: number }> {
  const copy = join(scratch, String(index));
  cpSync(import.meta.dirname!, copy, { recursive: true });
  const { valid, reason, result } = await runPlaybook(join(copy, "crucible.toml"), {
    params: { width },
    signal: interrupted.signal,
    onEvent(event) {
      if (event.kind === "task_result") {
        console.log(`width ${width}: ${JSON.stringify(event.output)}`);
      }
    },
  });
  if (!valid) throw new Error(reason);
  return { width, ...result as { wasted: number } };
}

const runs = await Promise.allSettled(widths.map(measure));
rmSync(scratch, { recursive: true });
for (const [index, run] of runs.entries()) {
  if (run.status === "fulfilled") continue;
  console.error(`width ${widths[index]}: ${run.reason.message}`);
  Deno.exitCode = 1;
}
const [best] = runs.filter((run) => run.status === "fulfilled").map(({ value }) => value)
  .sort((a, b) => a.wasted - b.wasted);
if (best) console.log(`best: width ${best.width}`);
