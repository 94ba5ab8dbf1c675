// SCOPE.md: what a person reads before approving a pack.

import { join } from "node:path";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { loadManifest, type Manifest } from "../../pack/manifest/mod.ts";
import { formatCost } from "../../base/text/format.ts";
import { codeBlock, codeSpan } from "../../base/text/markdown.ts";
import { entryAt, replaceFile } from "../../host/workspace/files.ts";
import { packDigest, SCOPE_FILE } from "./digest.ts";
import type { Goal, Round, ScopeOptions } from "./types.ts";
import type { RunState } from "../../journal/mod.ts";

interface Outcome {
  goal: Goal;
  warnings: string[];
  rounds: Round[];
  state: RunState;
}

/** Returns the pack's digest. */
export async function freeze(outcome: Outcome, options: ScopeOptions): Promise<string> {
  const { goal, warnings, rounds, state } = outcome;
  const { packDir, force, propose } = options;
  const path = join(packDir, SCOPE_FILE);
  if (entryAt(path) && !force) throw new UserError(`${path} exists; add --force to replace it`);
  const manifest = await loadManifest(join(packDir, "crucible.toml"));
  const digest = await packDigest(packDir);
  const commands = listCommands(manifest);
  const sections = [
    "# Scope",
    `Digest: \`${digest}\``,
    `## Goal\n\nFrom ${codeSpan(goal.source)}.\n\n${codeBlock(goal.text)}`,
    `## Check\n\nPassed${warnings.length > 0 ? ", with warnings:" : "."}`,
    warnings.length > 0 && codeBlock(warnings.join("\n")),
    commands && `## Commands in the manifest\n\n${codeBlock(commands)}`,
    propose &&
    `## Drafting\n\nAn agent drafted this pack, for ${formatCost(state.spent, state.costUnknown)}.`,
    ...rounds.map(roundText),
    `## Still to do\n\n${pending(manifest, options).map((step) => `- [ ] ${step}`).join("\n")}`,
  ];
  replaceFile(path, `${sections.filter(Boolean).join("\n\n")}\n`);
  return digest;
}

export function rejection(error: unknown): string {
  return "# Rejected\n\nAn agent drafted this pack, and it did not pass. Read it before you run " +
    `any of it.\n\n${codeBlock(messageOf(error))}\n`;
}

function listCommands({ workspace, agent, judge, world, preflight }: Manifest): string {
  const tables = { workspace, agent, judge, "judge.selftest": judge?.selftest, world, preflight };
  return Object.entries(tables).flatMap(([table, settings]) =>
    Object.entries(settings ?? {})
      .filter(([key, value]) => value && /_cmd$|^(commands|baseline)$/.test(key))
      .map(([key, value]) => `${table}.${key} = ${JSON.stringify(value)}`)
  ).join("\n");
}

function roundText({ round, kind, passed, findings }: Round): string {
  return `Turn ${round}, ${kind}: ${passed ? "passed." : `\n\n${codeBlock(findings.join("\n"))}`}`;
}

function pending({ judge }: Manifest, { propose }: ScopeOptions): string[] {
  return [
    propose && "Read every file of the pack: its commands will run with your permissions.",
    judge && !judge.selftest &&
    "Add a `[judge.selftest]`, to show that the judge tells good from bad.",
    judge && (!propose || propose.skipGamingReview) && "Review whether the judge can be gamed.",
    "Approve the pack. A change to any of its files changes the digest.",
    "Run it: `crucible --manifest crucible.toml --max-cost USD`.",
  ].flatMap((step) => step || []);
}
