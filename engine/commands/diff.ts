import { printable } from "../base/text/format.ts";
import { loadManifest } from "../pack/manifest/mod.ts";
import { readKept } from "../host/workspace/result/kept.ts";
import { addLocation, type Location } from "./locate.ts";
import { warn, write } from "./output.ts";
import { lastVariant } from "../runtime/run/state_folder.ts";
import type { Command } from "./support.ts";

interface Flags extends Location {
  lastRun?: boolean;
  stat?: boolean;
  nameOnly?: boolean;
}

const LINE_COLOURS: Record<string, number> = { "+": 32, "-": 31, "@": 36 };

export default function (command: Command): void {
  addLocation(command)
    .option("--last-run", "only what the latest run kept, not everything since setup")
    .option("--stat", "a summary for each file in place of the patch")
    .option("--name-only", "only the names of the changed files")
    .examples("crucible diff --stat", "crucible diff > result.patch")
    .action(async (flags: Flags) => {
      using result = await readKept(
        await loadManifest(flags.manifest, lastVariant(flags.manifest, flags.stateDir)),
        {
          ...flags,
          env: Deno.env.toObject(),
        },
      );
      const terminal = Deno.stdout.isTerminal();
      // A patch that is piped on must apply, binary files included.
      const patch = terminal ? "--patch" : "--binary";
      const form = flags.nameOnly ? "--name-only" : flags.stat ? "--stat" : patch;
      const output = await result.diff([form]);
      if (output.length === 0) return warn("no change has been kept");
      const hidden = printable(result.histories.flatMap((it) => it.withSecrets).join(", "));
      if (hidden && form === patch) warn(`files that hold a secret are left out: ${hidden}`);
      if (terminal) return write(Deno.stdout, forTerminal(new TextDecoder().decode(output)));
      await ReadableStream.from([output]).pipeTo(Deno.stdout.writable, { preventClose: true })
        .catch((error) => {
          if (!(error instanceof Deno.errors.BrokenPipe)) throw error;
        });
    });
}

/** Colours the patch here, since its own control characters must not reach the terminal. */
function forTerminal(patch: string): string {
  const text = patch.replace(
    /[^\P{Cc}\n\t]/gu,
    (control) => `^${String.fromCharCode(control.charCodeAt(0) % 32 + 64)}`,
  );
  if (Deno.noColor) return text;
  return text.replace(
    /^([+@-]).*/gm,
    (line, sign) => `\x1b[${LINE_COLOURS[sign]}m${line}\x1b[0m`,
  );
}
