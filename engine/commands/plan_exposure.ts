import { describeExposure } from "../host/agents/exposure.ts";
import { loadManifest } from "../pack/manifest/mod.ts";
import { printJson } from "./output.ts";
import { type Command, manifestOption } from "./support.ts";

export default function (command: Command): void {
  command
    .addOption(manifestOption())
    .option("--pr-repo <owner/repo>", "where draft PRs go, unless the manifest says")
    .examples("crucible plan exposure --manifest crucible.toml")
    .action(async ({ manifest: path, prRepo }: { manifest: string; prRepo?: string }) => {
      const manifest = await loadManifest(path);
      printJson(describeExposure({ manifest, env: Deno.env.toObject(), prRepo }));
    });
}
