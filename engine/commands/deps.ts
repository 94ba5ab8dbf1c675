// `deps lock` and `deps fetch`.

import { loadManifest } from "../pack/manifest/mod.ts";
import { fetchLibraries, lockLibraries } from "../remote/libraries.ts";
import { interruptible } from "./interruptible.ts";
import { print } from "./output.ts";
import { type Command, manifestOption, variantOption } from "./support.ts";

export default function (command: Command): void {
  const work = command.name() === "lock" ? lockLibraries : fetchLibraries;
  command
    .addOption(manifestOption())
    .addOption(variantOption())
    .option("--vendor", "also copy them into the pack, for a controller or a cluster")
    .examples(`crucible deps ${command.name()}`)
    .action((flags: { manifest: string; variant?: string; vendor?: boolean }) =>
      interruptible(async (signal) => {
        const manifest = await loadManifest(flags.manifest, flags);
        await work(manifest, {
          env: Deno.env.toObject(),
          vendor: flags.vendor,
          say: print,
          signal,
        });
      })
    );
}
