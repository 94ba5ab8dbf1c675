import { loadPack } from "../pack/manifest/mod.ts";
import { lastVariant } from "../runtime/run/state_folder.ts";
import { manifestHere } from "./project_pack.ts";
import { addRunFlags, checkRunFlags, LOOP_GROUP, type RunFlags, runOptions } from "./run_flags.ts";
import { type Command, manifestOption, refuseFlags } from "./support.ts";

export default function (command: Command): void {
  addRunFlags(command.addOption(manifestOption()));
  command
    .examples(
      "crucible --manifest crucible.toml --iterations 6",
      "crucible --manifest crucible.toml --max-cost 20 --max-time 8h --parallel 4",
      "crucible --manifest crucible.toml --resume --iterations 12",
    )
    .addHelpText(
      "after",
      "\nA loop exits 0 if it beat the baseline or solved the goal, 2 if it escalated, and " +
        "else 1.\nA playbook exits as `crucible plan run` does.",
    )
    .action((flags: RunFlags) => run(command, flags));
}

async function run(command: Command, flags: RunFlags): Promise<void> {
  checkRunFlags(command, flags);
  if (flags.resume && command.getOptionValueSource("manifest") === "default") {
    flags.manifest = manifestHere({ latestRun: true });
  }
  const { variant } = flags.resume ? lastVariant(flags.manifest, flags.stateDir) : flags;
  const { lane } = await loadPack(flags.manifest, { params: flags.param, variant, standIns: true });
  if (lane !== "playbook") return await (await import("./loop.ts")).loopCommand(flags);

  const loopFlags = command.options.flatMap((it) =>
    it.helpGroupHeading === LOOP_GROUP ? it.long! : []
  );
  refuseFlags(command, loopFlags, `is for loops, and ${flags.manifest} is a playbook`);
  const { playbookCommand } = await import("./playbook.ts");
  await playbookCommand(flags.manifest, runOptions(flags), {
    json: flags.json,
    jsonl: flags.ui === "jsonl",
    notify: flags.notify,
    plain: flags.ui !== "auto",
  });
}
