import { printable } from "../base/text/format.ts";
import { checkBuild, runBuild } from "../remote/builds/mod.ts";
import { loadManifest } from "../pack/manifest/mod.ts";
import { interruptible } from "./interruptible.ts";
import { print, warn } from "./output.ts";
import { type Command, manifestOption, paramOption } from "./support.ts";

interface Flags {
  manifest: string;
  tag?: string;
  contextRef?: string;
  dep?: Record<string, string>;
  namespace?: string;
  authfile?: string;
  check?: boolean;
}

export default function (command: Command): void {
  command
    .argument("<name>", "a [build.<name>] of the manifest")
    .addOption(manifestOption())
    .option("--tag <tag>", "the tag to push (default: crucible-build-<id>)")
    .option("--context-ref <url[@ref]>", "the sources, in place of [repo]")
    .option(
      "--dep <name=image>",
      "the pinned image of a needed build (repeatable)",
      paramOption().parseArg!,
    )
    .option("--namespace <name>", "where a cluster build runs")
    .option("--authfile <file>", "registry logins, in Docker's format")
    .option("--check", "only compare the build's inputs with its GitHub workflow")
    .examples("crucible build server --tag v3")
    .action((name: string, flags: Flags) =>
      interruptible(async (signal) => {
        const manifest = await loadManifest(flags.manifest);
        const { tag, contextRef, namespace, dep: deps, authfile: authFile } = flags;
        const note = (line: string) => warn(printable(line));
        const env = Deno.env.toObject();
        const options = { env, tag, contextRef, namespace, deps, authFile, note, signal };
        if (!flags.check) return print(await runBuild(manifest, name, options));
        await checkBuild(manifest, name, options);
        note(`the inputs of "${name}" match its workflow`);
      })
    );
}
