import { Buffer } from "node:buffer";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { Option } from "commander";
import { messageOf, UserError } from "../../dsl/errors.ts";
import { pick } from "../../dsl/json.ts";
import { scope } from "../lanes/scope/scope.ts";
import { earlierScope } from "../lanes/scope/propose/out.ts";
import type { Goal, ProposeOptions, ScopeReport, Stage } from "../lanes/scope/types.ts";
import { formatCost, printableLines } from "../base/text/format.ts";
import { isWithin } from "../host/workspace/files.ts";
import { interruptible } from "./interruptible.ts";
import { print, printNote } from "./output.ts";
import { type Command, count, usage } from "./support.ts";
import { addTurnFlags, type TurnFlags, turnOptions } from "./turn_flags.ts";

interface Flags extends TurnFlags, Omit<ProposeOptions, "repo"> {
  pack?: string;
  issue?: string;
  goalFile?: string;
  force?: boolean;
  propose?: boolean;
  resume?: boolean;
  repo?: string;
  out?: string;
  transcriptOut?: string;
  proposeAgentCmd?: string;
  /** From the scope that is resumed. */
  goal?: Goal;
}

const DRAFTING = [
  "repoRef",
  "refineRounds",
  "gamingRefineRounds",
  "skipGamingReview",
  "tier",
  "authoritative",
] as const;

/** In base64 this stays within the longest line that a parent Crucible reads whole. */
const MAX_MARKER_BYTES = 5 << 20;

export default function (command: Command): void {
  command
    .addOption(new Option("--pack <dir>", "the pack to validate and freeze").conflicts("propose"))
    .addOption(
      new Option("--issue <owner/repo#n>", "take the goal from an issue").conflicts("goalFile"),
    )
    .option("--goal-file <file>", "take the goal from a file")
    .option("--force", "replace SCOPE.md, or draft into a folder that is not empty")
    .option("--json", "print one JSON report")
    .option("--marker", "also print the pack, transcript and report on CRUCIBLE_SCOPE_* lines")
    .optionsGroup("Drafting:")
    .option("--propose", "have an agent draft the pack; its commands are run to check it")
    .option("--repo <url-or-path>", "the code under test")
    .option("--repo-ref <ref>", "its branch, tag or commit")
    .option("--out <dir>", "where the pack goes")
    .addOption(
      new Option("--resume", "carry on the drafting in --out, with the flags that it had")
        .conflicts("pack").implies({ propose: true }),
    )
    .option("--refine-rounds <n>", "drafting rounds in all", count, 3)
    .option("--gaming-refine-rounds <n>", "review-and-fix cycles", count, 1)
    .option("--skip-gaming-review", "do not review whether the judge can be gamed")
    .choice("--tier <tier>", "measure by tests, or by a benchmark", ["t0", "t1"], "t0")
    .option("--authoritative", "treat the goal as a binding brief")
    .option("--transcript-out <file>", "write the turns' log there, gzipped")
    .addOption(
      new Option("--propose-agent-cmd <command>", "a script in place of the agent").hideHelp(),
    );
  addTurnFlags(command)
    .examples(
      "crucible scope --pack my-pack",
      "crucible scope --propose --issue acme/app#7 --repo . --out ../pack-7",
      "crucible scope --resume --out ../pack-7 --max-cost 10",
    )
    .action((flags: Flags) => {
      const problem = usageProblem(flags);
      if (problem) usage(command, problem);
      const all = flags.resume ? withEarlierFlags(flags, command) : flags;
      return interruptible((signal) => run(all, signal));
    });
}

function usageProblem(flags: Flags): string | undefined {
  const { transcriptOut, out = flags.pack } = flags;
  if (transcriptOut && out && isWithin(resolve(out), resolve(transcriptOut))) {
    return "--transcript-out must lie outside the pack";
  }
  if (!flags.propose) {
    if (flags.repo || flags.out) return "--repo and --out need --propose";
    return flags.pack ? undefined : "give --pack, or --propose to draft one";
  }
  if (flags.refineRounds < 1) return "--refine-rounds must be 1 or more";
  if (flags.resume) return flags.out ? undefined : "--resume needs --out";
  if (!flags.repo || !flags.out) return "--propose needs --repo and --out";
  if (!flags.issue && !flags.goalFile) return "--propose needs --issue or --goal-file";
}

function withEarlierFlags(flags: Flags, command: Command): Flags {
  const earlier = earlierScope(flags.out!);
  if (!earlier) {
    throw new UserError(`there is no scope to resume in ${flags.out}; start one with --propose`);
  }
  const { propose, overrides, agentCmd: proposeAgentCmd, state: { maxCost = 0 } } = earlier;
  const goal = flags.issue || flags.goalFile ? undefined : earlier.goal;
  const had = {
    ...propose,
    ...overrides,
    agentBackend: overrides?.backend,
    proposeAgentCmd,
    maxCost,
  };
  const unset = Object.entries(had).filter(([name]) =>
    command.getOptionValueSource(name) !== "cli"
  );
  return { ...flags, ...Object.fromEntries(unset), goal };
}

async function run(flags: Flags, signal: AbortSignal): Promise<void> {
  const { transcriptOut } = flags;
  const packDir = flags.out ?? flags.pack!;
  const log: string[] = [];
  const transcript = () => gzipSync(log.join(""));
  const save = () => transcriptOut && Deno.writeFileSync(transcriptOut, transcript());
  // A path that cannot be written is found before any turn is paid for.
  save();
  const report = await scope({
    ...turnOptions(flags, signal),
    ...pick(flags, ["issue", "goalFile", "goal", "force", "resume"]),
    packDir,
    propose: flags.propose ? { ...pick(flags, [...DRAFTING]), repo: flags.repo! } : undefined,
    agentCmd: flags.proposeAgentCmd,
    onLog: (line) => log.push(`${line}\n`),
    onStage: flags.json ? undefined : (stage) => print(stageLine(stage)),
  }).finally(save);
  Deno.exitCode = report.digest ? 0 : 1;
  if (flags.json) print(JSON.stringify(report));
  else if (report.rounds?.length) print(`cost: ${formatCost(report.cost, report.cost_unknown)}`);
  if (flags.marker) await printMarkers(report, packDir, log.length > 0 ? transcript() : undefined);
}

function stageLine({ name, passed, detail }: Stage): string {
  return `${passed ? "pass" : "FAIL"} ${name}: ${printableLines(detail).replaceAll("\n", "\n  ")}`;
}

/** The report comes last, so that it is in the tail of any log. */
async function printMarkers(report: ScopeReport, packDir: string, log?: Uint8Array): Promise<void> {
  const mark = async (name: string, bytes: () => Uint8Array | Promise<Uint8Array>) => {
    try {
      const payload = Buffer.from(await bytes());
      if (payload.length > MAX_MARKER_BYTES) throw new Error("it is over the limit of 5 MiB");
      print(`CRUCIBLE_SCOPE_${name}: ${payload.toString("base64")}`);
    } catch (error) {
      printNote(`CRUCIBLE_SCOPE_${name} is left out: ${messageOf(error)}`);
    }
  };
  const { archivePack } = await import("../remote/cluster/pack_archive.ts");
  if (log) await mark("TRANSCRIPT", () => log);
  if (report.digest) await mark("PACK", () => archivePack(packDir));
  print(`CRUCIBLE_SCOPE_REPORT: ${JSON.stringify(report)}`);
}
