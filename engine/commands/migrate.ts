import { InvalidArgumentError } from "commander";
import { join } from "node:path";
import { Processes } from "../base/process/mod.ts";
import { printableLines } from "../base/text/format.ts";
import { temporaryDir } from "../host/workspace/files.ts";
import { readPlanText } from "../pack/files.ts";
import { rewriteManifest } from "../pack/generated_block.ts";
import { LATEST_EDITION } from "../pack/manifest/rules/edition.ts";
import { migrated } from "../pack/migrate.ts";
import { print, printNote } from "./output.ts";
import { type Command, manifestOption } from "./support.ts";

export default function (command: Command): void {
  command
    .addOption(manifestOption())
    .option("--to <edition>", "the edition to move to", edition, LATEST_EDITION)
    .option("--write", "save the change, which is otherwise only shown")
    .examples("crucible migrate", "crucible migrate --write")
    .action(async ({ manifest, to, write }: { manifest: string; to: number; write?: boolean }) => {
      const before = readPlanText(manifest);
      const after = await migrated(manifest, before, to);
      if (after === before) return print(`${manifest} is at edition ${to} already`);
      print(`--- ${manifest}\n+++ ${manifest}\n${printableLines(await hunks(before, after))}`);
      if (write) rewriteManifest(manifest, after);
      printNote(
        "a variable that only an installed program reads, such as a proxy's, is not found; add " +
          `it to env yourself. ${write ? "Saved." : "Nothing is saved without --write."}`,
      );
    });
}

function edition(text: string): number {
  if (/^\d$/.test(text) && Number(text) >= 1 && Number(text) <= LATEST_EDITION) return Number(text);
  throw new InvalidArgumentError(`The editions are 1 to ${LATEST_EDITION}.`);
}

async function hunks(before: string, after: string): Promise<string> {
  using folder = temporaryDir("migrate");
  Deno.writeTextFileSync(join(folder.path, "a"), before);
  Deno.writeTextFileSync(join(folder.path, "b"), after);
  const argv = ["git", "diff", "--no-index", "--no-color", "--no-ext-diff", "a", "b"];
  const { stdout } = await new Processes({ env: Deno.env.toObject() }).capture(argv, {
    cwd: folder.path,
  });
  return new TextDecoder().decode(stdout).replace(/^[^]*?^(?=@@)/m, "").replaceAll("\r", "")
    .trimEnd();
}
