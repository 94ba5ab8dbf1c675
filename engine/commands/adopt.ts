import { basename, join } from "node:path";
import { InvalidArgumentError, Option } from "commander";
import { messageOf, UserError } from "../../dsl/errors.ts";
import { printable } from "../base/text/format.ts";
import { doubtAboutResult } from "../lanes/adopt/lineage.ts";
import { loadManifest, type Manifest } from "../pack/manifest/mod.ts";
import { githubToken } from "../base/github_token.ts";
import { Processes } from "../base/process/mod.ts";
import { temporaryDir } from "../host/workspace/files.ts";
import { readKept } from "../host/workspace/result/kept.ts";
import { packedHistory } from "../host/workspace/result/packed.ts";
import type { Result } from "../host/workspace/result/result.ts";
import {
  adopt,
  type Adopted,
  adoptedLines,
  type AdoptOptions,
  isSound,
  readLineage,
} from "../lanes/adopt/mod.ts";
import { parseRepo } from "../remote/github/names.ts";
import { lastVariant, readStartRecord, resolveStateDir } from "../runtime/run/state_folder.ts";
import { EXIT, interruptible } from "./interruptible.ts";
import { addLocation, type Location } from "./locate.ts";
import { print, printNote, warn } from "./output.ts";
import { readWishes } from "./project_pack.ts";
import { type Command, duration, share, unconfinedOption, usage } from "./support.ts";

const DEFAULT_MAX_LOSS = 0.05;
const CAVEATS = [
  ["leftOut", "changes to injected files are left out (crucible diff shows them)"],
  ["large", "the branch has files above 50 MiB, which GitHub may refuse"],
  ["dropped", "files above 50 MiB that came and went are left out of the history"],
] as const;

type PassedOn = "branch" | "repo" | "onto" | "pick" | "split" | "measure" | "fresh" | "prRepo";

interface Flags extends Location, Pick<AdoptOptions, PassedOn | "force" | "unconfined"> {
  candidate?: string;
  minimal?: boolean;
  maxLoss?: number;
  maxTime?: number;
  json?: boolean;
}

export default function (command: Command): void {
  addLocation(command)
    .argument("[url]", "a run on a controller; measuring it takes its pack, as --manifest")
    .option("--branch <name>", "the new branch (default: crucible/<commit>)")
    .option(
      "--repo <dir>",
      "your repository (default: [repo].path, or the one you or the pack are in)",
    )
    .option("--onto <ref>", "where the branch starts (default: [repo].ref, or your HEAD)")
    .option("--pr-repo <owner/repo>", "open a draft pull request there for each branch")
    .option(
      "--force",
      "take a result that its holdout does not bear out, or publish an unsound one",
    )
    .option("--json", "print the branches as JSON")
    .optionsGroup("What to take:")
    .option("--candidate <id>", "this one in place of the best, as the summary names it: 7 or 7.2")
    .option("--pick <keeps>", "only these iterations or commits, such as 2,5 (repeatable)", picks)
    .option("--minimal", "drop each keep, file and hunk that does not earn its place")
    .option("--max-loss <percent>", "the share of the gain that this may cost (default: 5%)", share)
    .option("--split", "one branch for each gain that stands alone")
    .optionsGroup("Measuring:")
    .option("--measure", "even if the run measured the same files")
    .option("--no-measure", "not even if your head has moved")
    .option("--max-time <duration>", "the time ceiling; the same command then carries on", duration)
    .addOption(new Option("--resume", "which is what it does anyway").conflicts("fresh").hideHelp())
    .option("--fresh", "forget the readings of an earlier --minimal or --split")
    .addOption(unconfinedOption())
    .examples(
      "crucible adopt --branch faster-parser",
      "crucible adopt --minimal --max-time 30m",
      "crucible adopt --split --pr-repo acme/parser",
      "crucible adopt https://crucible.example.com/runs/ID",
    )
    .addHelpText("after", "\nExits 1 on a conflict, or if the gain is not shown on your head.")
    .action((url: string | undefined, flags: Flags) => {
      if (flags.maxLoss !== undefined && !flags.minimal) {
        usage(command, "--max-loss needs --minimal");
      }
      if (url && flags.candidate !== undefined) {
        usage(command, "--candidate needs the run's workspace: a controller stores only the best");
      }
      // A pack that merely lies here may be another than the run's.
      const manifest = command.getOptionValueSource("manifest") === "cli" && flags.manifest;
      const measuring = (["minimal", "split", "measure"] as const).find((it) => flags[it]);
      if (url && measuring && !manifest) {
        usage(command, `for a controller's run, --${measuring} needs its pack, as --manifest FILE`);
      }
      return interruptible(async (signal) => {
        const env = Deno.env.toObject();
        const options: Options = {
          ...flags,
          minimal: flags.minimal ? flags.maxLoss ?? DEFAULT_MAX_LOSS : undefined,
          maxSecs: flags.maxTime,
          processes: new Processes({ env }),
          env,
          note: printNote,
          signal,
        };
        if (url && manifest) options.pack = await loadManifest(manifest);
        const taken = await (url ? fromController(url, options) : fromPack(flags, options));
        if (taken) show(taken, flags);
      });
    });
}

interface Taken {
  adopted: Adopted[];
  workspace?: string;
}

type Options = AdoptOptions & Required<Pick<AdoptOptions, "env">>;

function show({ adopted, workspace }: Taken, { json }: Flags): void {
  if (json) print(JSON.stringify(adopted));
  else if (adopted.length === 0) print("already adopted: your head has all of the result");
  else print(adopted.flatMap((each) => adoptedLines(each, workspace)).join("\n"));
  if (adopted.some((it) => !isSound(it) || it.unpublished)) Deno.exitCode = EXIT.failed.code;
}

function refuseDoubt(doubt: string | undefined, { force }: Options): void {
  if (doubt && !force) {
    throw new UserError(`nothing was adopted: ${printable(doubt)}; --force adopts it anyway`);
  }
}

async function fromPack(flags: Flags, options: Options): Promise<Taken | void> {
  const pack = await loadManifest(flags.manifest, lastVariant(flags.manifest, flags.stateDir));
  const stateDir = resolveStateDir(pack, flags.stateDir);
  const prRepo = destination(options, options.split ? runsDestination(pack, stateDir) : undefined);
  const lineage = readLineage(stateDir, flags.candidate);
  const { end } = lineage;
  using result = await readKept(pack, { env: options.env, stateDir: flags.stateDir, end });
  const commits = new Set(result.histories.flatMap(({ commits }) => commits.map(({ id }) => id)));
  refuseDoubt(doubtAboutResult(stateDir, commits), options);
  const { program } = readWishes(flags.manifest);
  if (program && !flags.repo) return await adoptProgram(program, result, flags);
  const adopted = await adopt(pack, result, { ...options, pack, stateDir, lineage, prRepo });
  for (const [list, what] of CAVEATS) {
    const paths = printable(result.histories.flatMap((history) => history[list]).join(", "));
    if (paths) warn(`${what}: ${paths}`);
  }
  return { adopted, workspace: pack.workspaceDir };
}

async function fromController(url: string, options: Options): Promise<Taken> {
  const prRepo = destination(options);
  using scratch = temporaryDir("adopt");
  const dir = scratch.path;
  const { fetchResult, fetchRun } = await import("../runtime/evidence/fetch.ts");
  const { range, doubt, warnings, repo, plumbing } = await fetchResult(url, dir, options);
  // The journal explains the commits, but a controller keeps it for less long than the result.
  const stateDir = join(dir, "state");
  await fetchRun(url, stateDir, options.env, ["run-session"]).catch((error) =>
    printNote(`the commits keep the run's own messages: ${messageOf(error)}`)
  );
  refuseDoubt(doubt, options);
  const result = { head: range.head, histories: [await packedHistory(plumbing, range)] };
  const here = { packDir: Deno.cwd(), repo: { ref: repo?.ref }, components: [] };
  const adopted = await adopt(here, result, {
    ...options,
    // Only readings are kept there, apart from those of the pack's own runs.
    stateDir: options.pack &&
      join(resolveStateDir(options.pack, options.stateDir), "adopt", "fetched"),
    lineage: readLineage(stateDir),
    prRepo,
  });
  for (const warning of warnings) warn(printable(warning));
  return { adopted };
}

/** A task may be in no repository, so its result is a file. */
async function adoptProgram(program: string, result: Result, flags: Flags): Promise<void> {
  const given = (["branch", "onto", "pick", "minimal", "split"] as const).find((it) => flags[it]);
  if (given) throw new UserError(`for a task, --${given} needs --repo`);
  const [{ plumbing, commits }] = result.histories;
  if (commits.length === 0) throw new UserError("there is nothing to adopt: nothing was kept");
  const best = await plumbing.bytes(["cat-file", "blob", `${result.head}:${basename(program)}`]);
  const file = (await import("./task_pack.ts")).writeBest(program, best);
  print(flags.json ? JSON.stringify([{ file }]) : printable(`wrote ${file}`));
}

function runsDestination({ publish }: Manifest, stateDir: string): string | undefined {
  return publish.pr_repo ?? readStartRecord(stateDir)?.loop?.pr_repo;
}

/** Where pull requests go. What would stop them is said before anything is measured. */
function destination({ prRepo, env }: Options, usual?: string): string | undefined {
  const slug = prRepo ?? usual;
  if (!slug) return;
  parseRepo(slug);
  if (githubToken(env, "publish")) return slug;
  const lack = "no pull request can be opened without GITHUB_TOKEN or AUTORESEARCH_PR_TOKEN";
  if (prRepo) throw new UserError(lack);
  printNote(lack);
}

function picks(text: string, previous: string[] = []): string[] {
  const names = text.split(/[\s,]+/).filter(Boolean);
  if (names.length > 0) return [...previous, ...names];
  throw new InvalidArgumentError("Name at least one iteration or commit.");
}
