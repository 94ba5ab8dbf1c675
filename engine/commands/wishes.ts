// The flags that describe a loop's pack, which `optimize`, `init` and `compare` share.

import { resolve } from "node:path";
import { stringify } from "smol-toml";
import { InvalidArgumentError, Option } from "commander";
import { UserError } from "../../dsl/errors.ts";
import { defined, pick } from "../../dsl/json.ts";
import { printable } from "../base/text/format.ts";
import { GUARD_RULE, parseGuard } from "../pack/manifest/guard.ts";
import { type Choices, type Project, propose, type Wishes } from "../pack/scaffold/mod.ts";
import { OPENING_RULE, parseOpenings } from "../pack/scaffold/openings.ts";
import { warn } from "./output.ts";
import { collect, type Command } from "./support.ts";

export interface WishFlags extends Omit<Wishes, "direction"> {
  higher?: boolean;
  lower?: boolean;
}

export function addMeasureFlags(command: Command): Command {
  return command
    .optionsGroup("What to measure (what you leave out is proposed; '' asks for none):")
    .option("--bench <cmd>", "the benchmark, whose own output is read")
    .option("--setup <cmd>", "installs dependencies in each new tree")
    .option("--build <cmd>", "runs once for each tree")
    .option("--metric <name>", "the figures to score (default: all benchmarks)")
    .addOption(new Option("--higher", "higher is better").conflicts("lower"))
    .option("--lower", "lower is better");
}

export function addWishFlags(command: Command): Command {
  return addMeasureFlags(command)
    .option(
      "--confine <line>",
      `open the sandbox, as in 'hosts = ["example.com"]' (repeatable)`,
      opening,
    )
    .optionsGroup("What must hold:")
    .option("--test <cmd>", "must pass before a candidate is measured")
    .option("--guard <bound>", "such as 'B/op<=+5%' or 'accuracy>=0.9' (repeatable)", guard)
    .option(
      "--protect <glob>",
      "may not change, as tests and benchmarks may not (repeatable)",
      collect,
    )
    .option("--edit <glob>", "only these may change (repeatable)", collect)
    .optionsGroup("Who proposes:")
    .option("--profile <cmd>", "prints a profile, which the agent is shown")
    .option("--agent-cmd <cmd>", "a program of your own, in place of an installed agent");
}

/** Only what the command line has. */
export function wishesIn(flags: WishFlags, goal?: string): Wishes {
  return defined({
    ...pick(flags, ["bench", "setup", "build", "test", "metric", "guard", "protect", "edit"]),
    ...pick(flags, ["agentCmd", "harness", "model", "program", "evaluator", "config"]),
    ...pick(flags, ["confine", "unconfined", "profile"]),
    direction: flags.higher ? "higher" : flags.lower ? "lower" : undefined,
    goal: goal?.trim() || undefined,
  }) as Wishes;
}

/** Choices that have a benchmark. Where the repository does not say which, a person is asked. */
export async function withBenchmark(project: Project, wishes: Wishes): Promise<Choices> {
  const choices = await propose(project, wishes);
  if (choices.bench) return choices;
  const { candidates } = choices;
  const found = candidates.length > 0
    ? `there are several benchmarks:\n${
      candidates.map((command, index) => `  ${index + 1}. ${printable(command)}`).join("\n")
    }`
    : "no benchmark was found";
  if (Deno.stdin.isTerminal() && Deno.stdout.isTerminal()) {
    warn(found);
    const answer = prompt(
      `Which command should be measured${candidates[0] ? " (or its number)" : ""}?`,
    );
    const bench = candidates[Number(answer) - 1] ?? answer?.trim();
    if (bench) return await propose(project, Object.assign(wishes, { bench }));
  }
  throw new UserError(`${found}\nname the command to measure with --bench CMD`);
}

function guard(text: string, previous?: string[]): string[] {
  if (parseGuard(text)) return collect(text, previous);
  throw new InvalidArgumentError(`It ${GUARD_RULE}.`);
}

/** The pack may lie elsewhere, so a relative path is made absolute. */
function opening(line: string, previous?: string[]): string[] {
  const given = parseOpenings([line]);
  if (!given) throw new InvalidArgumentError(`It ${OPENING_RULE}.`);
  for (const key of ["read_only", "read_write"] as const) {
    given[key] = given[key].map((path) => path.startsWith("~") ? path : resolve(path));
  }
  return collect(stringify(given), previous);
}
