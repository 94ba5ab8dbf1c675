// Freezes a pack: the digest that an approval is bound to, and SCOPE.md, which a person reads first.

import { basename, join, relative } from "node:path";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { loadManifest, type Manifest } from "../../pack/manifest/mod.ts";
import { formatCost } from "../../base/text/format.ts";
import { codeBlock, codeSpan } from "../../base/text/markdown.ts";
import { digestOfFile, entryAt, isWithin, replaceFile } from "../../host/workspace/files.ts";
import type { Goal, Round, ScopeOptions } from "./types.ts";
import type { RunState } from "../../journal/mod.ts";
import { createHash } from "node:crypto";
import { readlinkSync } from "node:fs";
import { expandInjects, isSideDir } from "../../host/workspace/mod.ts";
import { entriesUnder } from "../../base/files.ts";
import { manifestCommands } from "../../pack/manifest/commands.ts";

export const SCOPE_FILE = "SCOPE.md";
export const PICTURE_FILE = "WORKFLOW.png";
export const REJECTION_FILE = "REJECTED.md";

/** What scoping and running leave at the top of a pack. */
const NOT_OF_THE_PACK = [
  SCOPE_FILE,
  PICTURE_FILE,
  REJECTION_FILE,
  "STEER.md",
  "state",
  "workspace",
];

/** Everything in a pack but its folders. */
export function packEntries(dir: string, without?: string): Iterable<[string, Deno.FileInfo]> {
  const skips = (path: string) =>
    basename(path) === ".git" || isSideDir(path) || NOT_OF_THE_PACK.includes(path) ||
    join(dir, path) === without;
  return entriesUnder(dir, skips).filter(([, info]) => !info.isDirectory);
}

/** Covers every file's name, content and run bit, and is the same wherever the pack lies. */
export async function packDigest(dir: string): Promise<string> {
  const manifest = await loadManifest(join(dir, "crucible.toml"));
  const hash = createHash("sha256");
  const add = (...fields: unknown[]) => hash.update(`${JSON.stringify(fields)}\n`);
  const packs = [manifest, ...manifest.components.map((component) => component.manifest)];
  for (const { packDir, workspaceDir } of packs) {
    for (const [name, info] of packEntries(packDir, workspaceDir)) {
      const path = join(packDir, name);
      const shown = relative(manifest.packDir, path);
      if (info.isFile) add(shown, digestOfFile(path), Boolean(info.mode! & 0o100));
      else if (info.isSymlink) add(shown, "link", readlinkSync(path));
    }
  }
  for (const { from, to } of expandInjects(manifest)) {
    if (!isWithin(manifest.packDir, Deno.realPathSync(from))) add("inject", to, digestOfFile(from));
  }
  return `v1:${hash.digest("hex")}`;
}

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
  const commands = manifestCommands(manifest)
    .map(({ table, key, command }) => `${table}.${key} = ${JSON.stringify(command)}`).join("\n");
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
