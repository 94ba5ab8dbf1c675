// The entry points of rendered pods. Their flags are a contract with the renderer.

import { existsSync } from "node:fs";
import type { PodContext } from "../remote/cluster/pod/child.ts";
import { interruptSignal } from "./interruptible.ts";
import { print } from "./output.ts";
import type { Command } from "./support.ts";

interface TurnFlags {
  repoUrl: string;
  repoRef?: string;
  dir: string;
  goal?: string;
}

export default function (command: Command): void {
  command.description("What the containers of a rendered pod run")
    .examples("crucible pod run -- plan run --max-time 1h");

  command.command("stage").description("Put a pack on the pod's volume")
    .requiredOption("--from <source>", "a folder, an archive, or an archive's URL")
    .requiredOption("--to <dir>", "the volume")
    .action(async ({ from, to }: { from: string; to: string }) => {
      const { stagePack } = await import("../remote/cluster/pod/stage.ts");
      await stagePack(from, to, Deno.env.toObject());
    });

  command.command("run").description("Run or resume the pack in this folder")
    .argument("<args...>", "Crucible's arguments")
    .action(async (args: string[]) => {
      const { superviseRun } = await import("../remote/cluster/pod/run.ts");
      const { code, report } = await superviseRun(args, context());
      finish(code, JSON.stringify(report));
    });

  command.command("turn").description("Clone a repository and run one turn on it")
    .requiredOption("--repo-url <url>", "the repository")
    .option("--repo-ref <ref>", "its branch, tag or commit")
    .requiredOption("--dir <dir>", "where to clone it")
    .option("--goal <text>", "passed on as --goal-file")
    .argument("<args...>", "Crucible's arguments")
    .action(async (args: string[], { repoUrl: url, repoRef: ref, dir, goal }: TurnFlags) => {
      const { runTurn } = await import("../remote/cluster/pod/turn.ts");
      const { code, message } = await runTurn(args, { repo: { url, ref }, dir, goal }, context());
      finish(code, message);
    });
}

function context(): PodContext {
  // One stream, so that nothing can land among the lines of the journal.
  return { cwd: Deno.cwd(), env: Deno.env.toObject(), log: print, signal: interruptSignal() };
}

function finish(code: number, message?: string): void {
  const path = Deno.env.get("CRUCIBLE_TERMINATION_LOG") ?? "/dev/termination-log";
  if (message && existsSync(path)) Deno.writeTextFileSync(path, message);
  Deno.exitCode = code;
}
