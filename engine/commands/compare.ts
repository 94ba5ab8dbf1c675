import { resolve } from "node:path";
import { InvalidArgumentError, Option } from "commander";
import { UserError } from "../../dsl/errors.ts";
import { plural, printable } from "../base/text/format.ts";
import { Repository } from "../host/workspace/git/repository.ts";
import { type Compared, compareTrees } from "../lanes/compare/mod.ts";
import { throwawayPack } from "../lanes/check/throwaway.ts";
import { loadManifest, type Manifest } from "../pack/manifest/mod.ts";
import { loopManifest, readProject, requireCommitted } from "../pack/scaffold/mod.ts";
import { changeMarkdown, changeTable } from "../views/changes.ts";
import { report } from "./cli.ts";
import { EXIT, interruptible } from "./interruptible.ts";
import { print, printJson, printNote, warn } from "./output.ts";
import { type Command, count, duration, share, unconfinedOption } from "./support.ts";
import { addMeasureFlags, wishesIn, type WishFlags, withBenchmark } from "./wishes.ts";

interface Flags extends WishFlags {
  manifest?: string;
  tolerance?: number;
  maxPairs?: number;
  maxTime?: number;
  json?: boolean;
  markdown?: boolean;
}

const MEASURE_FLAGS = ["bench", "setup", "build", "metric", "higher", "lower"];

export default function (command: Command): void {
  command
    .argument("[before]", "a branch, tag or commit", "HEAD")
    .argument("[after]", "another (default: the working tree)");
  addMeasureFlags(command)
    .addOption(
      new Option("--manifest <file>", "measure with this pack's judge instead")
        .conflicts(MEASURE_FLAGS),
    )
    .addOption(unconfinedOption())
    .optionsGroup("The comparison:")
    .option("--tolerance <percent>", "count only a change that is proven to be larger", share)
    .option(
      "--max-pairs <n>",
      "the most readings of each side (default: 60 to 250, by their speed)",
      pairCount,
    )
    .option("--max-time <duration>", "decide with the readings taken by then", duration)
    .option("--json", "print the result as one JSON document")
    .addOption(new Option("--markdown", "print it as Markdown").conflicts("json"))
    .examples(
      "crucible compare main my-branch --bench 'go test -bench . -run ^$'",
      "crucible compare --bench 'npm run bench'    # HEAD against your uncommitted work",
      "crucible compare v1.2.0 HEAD --tolerance 3% --markdown",
    )
    .addHelpText("after", "\nExits 1 only on a proven regression, and 2 if it could not measure.")
    .action(async (before: string, after: string | undefined, flags: Flags) => {
      try {
        await interruptible((signal) => compare({ before, after }, flags, signal));
      } catch (error) {
        report(error);
        Deno.exitCode = EXIT.usage.code;
      }
    });
}

async function compare(
  sides: { before: string; after?: string },
  flags: Flags,
  signal: AbortSignal,
): Promise<void> {
  const env = Deno.env.toObject();
  using resources = new DisposableStack();
  const manifest = flags.manifest
    ? await loadManifest(flags.manifest)
    : resources.use(await throwawayPack(await proposedPack(flags))).manifest;
  const result = await compareTrees(manifest, {
    ...sides,
    repo: packRepository(manifest),
    tolerance: flags.tolerance,
    maxPairs: flags.maxPairs,
    maxSecs: flags.maxTime,
    unconfined: flags.unconfined,
    env,
    note: printNote,
    signal,
  });
  const names: [string, string] = [result.before.name, result.after.name];
  if (flags.json) printJson(result);
  else if (flags.markdown) {
    print(`${changeMarkdown(result.metrics, names)}\n\n${conclusion(result)}`);
  } else print([...changeTable(result.metrics, names), "", conclusion(result)].join("\n"));
  if (result.regression) Deno.exitCode = EXIT.failed.code;
}

async function proposedPack(flags: Flags): Promise<string> {
  const dir = Deno.realPathSync(".");
  const project = requireCommitted(await readProject(dir, Deno.env.toObject()), dir);
  const choices = await withBenchmark(project, { ...wishesIn(flags), test: "", unconfined: true });
  for (const [step, source] of Object.entries(choices.sources)) {
    const command = choices[step as keyof typeof choices.sources];
    if (source) warn(printable(`${step}: ${command}  (from ${source}; --${step} changes it)`));
  }
  return loopManifest(choices, project.top);
}

function packRepository({ packDir, repo }: Manifest): string {
  const dir = repo?.path === undefined ? Deno.cwd() : resolve(packDir, repo.path);
  const top = Repository.around(dir)?.top;
  if (top) return top;
  throw new UserError(`${dir} is not in a Git repository`);
}

function conclusion({ regression, metrics, readings, machine }: Compared): string {
  const tally = Map.groupBy(metrics, ({ verdict }) => verdict).entries()
    .map(([verdict, all]) => `${all.length} ${verdict}`).toArray().join(", ");
  return `${regression ? "A regression is proven" : "No regression is proven"}: ${tally}. ` +
    `${plural(readings, "interleaved reading")} on ${machine}.`;
}

function pairCount(text: string): number {
  if (count(text) >= 4) return Number(text);
  throw new InvalidArgumentError("Fewer than 4 pairs prove nothing.");
}
