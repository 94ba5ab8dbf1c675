import type { Command } from "commander";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { LOOP, PLAYBOOK, writeScaffold } from "../pack/scaffold/mod.ts";
import { shellQuote } from "../base/text/format.ts";
import { print } from "./output.ts";
import { example } from "./support.ts";

const COMMIT_FIRST = "Commit your code to Git here: the loop works on a clone of this folder";

export default function (command: Command): void {
  command
    .option("--dir <dir>", "where to write it", ".")
    .option("--playbook", "write a playbook, which runs a graph once, in place of a scored loop")
    .addHelpText("after", example("crucible init", "crucible init --playbook --dir notes"))
    .action(async ({ dir, playbook }: { dir: string; playbook?: boolean }) => {
      const scaffold = playbook ? PLAYBOOK : LOOP;
      for (const path of await writeScaffold(scaffold, dir)) print(`wrote ${path}`);
      const steps = [
        ...dir === "." ? [] : [`cd ${shellQuote(dir)}`],
        ...playbook || existsSync(join(dir, ".git")) ? [] : [COMMIT_FIRST],
        ...scaffold.nextSteps,
      ];
      print(`\nNext:\n${steps.map((step, index) => `  ${index + 1}. ${step}`).join("\n")}`);
    });
}
