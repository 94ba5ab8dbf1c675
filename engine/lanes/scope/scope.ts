// The stages of `scope`: ingest, propose, validate, freeze. The first failure ends it.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import type { Findings } from "../../host/agents/mod.ts";
import { clip, plural } from "../../base/text/format.ts";
import { onDisk } from "../../host/workspace/disk_errors.ts";
import { entryAt, remove, replaceFile } from "../../host/workspace/files.ts";
import { openDesk, openJournal } from "./desk.ts";
import { REJECTION_FILE, SCOPE_FILE } from "./digest.ts";
import { freeze, rejection } from "./freeze.ts";
import { ingest } from "./ingest.ts";
import { repoTable } from "./propose/complete.ts";
import { readFiles, writeFiles } from "./propose/files.ts";
import { Proposal } from "./propose/mod.ts";
import type { Goal, Round, ScopeOptions, ScopeReport, Stage } from "./types.ts";
import { validate } from "./validate.ts";

const UNCONFINED = "the drafted pack's commands will run on this machine, as you; " +
  "the default backend confines them";

/** A failure that a user can act on is a failed stage. Throws only on an interrupt or a bug. */
export async function scope(options: ScopeOptions): Promise<ScopeReport> {
  const { packDir, propose, env, signal } = options;
  const journal = openJournal(options);
  const { state } = journal;
  const stages: Stage[] = [];
  const rounds: Round[] = [];
  await using resources = new AsyncDisposableStack();
  let goal: Goal, found: Findings, proposal: Proposal | undefined;
  let digest: string | null = null;

  const work: Record<Stage["name"], (() => Promise<string>) | undefined> = {
    async ingest() {
      if (!propose && !existsSync(join(packDir, "crucible.toml"))) {
        throw new UserError(`--pack must be a folder with a crucible.toml, and ${packDir} is not`);
      }
      goal = await ingest(options);
      return `${goal.source}: ${clip(goal.text.split("\n")[0], 100)}`;
    },
    propose: propose && (async () => {
      requireRoom(options);
      const remote = { url: propose.repo, ref: propose.repoRef };
      const desk = resources.use(await openDesk(remote, journal, options));
      if (desk.manifest.agent.backend !== "sandbox") options.note(UNCONFINED);
      const repo = await repoTable(propose.repo, desk.commit, env);
      proposal = new Proposal({ desk, goal, repo, rounds }, options);
      return deliver(proposal, packDir);
    }),
    async validate() {
      found = await validate(options, proposal && (() => proposal!.check(readFiles(packDir))));
      if (found.problems.length > 0) throw new UserError(found.problems.join("\n"));
      const { warnings } = found;
      const counted = warnings.length > 0 ? `, with ${plural(warnings.length, "warning")}:` : "";
      return [`the check passed${counted}`, ...warnings].join("\n");
    },
    async freeze() {
      digest = await freeze({ goal, warnings: found.warnings, rounds, state }, options);
      return `wrote ${join(packDir, SCOPE_FILE)} for ${digest}`;
    },
  };

  for (const [name, run] of Object.entries(work) as [Stage["name"], typeof work.propose][]) {
    if (!run) continue;
    const stage = await onDisk(run).then((detail) => ({ name, passed: true, detail }), (error) => {
      signal.throwIfAborted();
      if (error instanceof UserError) return { name, passed: false, detail: error.message };
      throw error;
    });
    stages.push(stage);
    options.onStage?.(stage);
    if (!stage.passed) break;
  }
  const unknown = state.costUnknown && { cost_unknown: true as const };
  return { stages, digest, cost: state.spent, ...unknown, ...propose && { rounds } };
}

/** Before any turn is paid for. */
function requireRoom({ packDir, force }: ScopeOptions): void {
  if (entryAt(packDir)?.isFile()) throw new UserError(`--out ${packDir} is not a folder`);
  if (!force && existsSync(packDir) && readdirSync(packDir).length > 0) {
    throw new UserError(`${packDir} is not empty; choose another --out, or add --force`);
  }
  Deno.mkdirSync(packDir, { recursive: true });
  readFiles(packDir);
}

/** A draft that failed has been paid for, so it is written too, with the reason beside it. */
async function deliver(proposal: Proposal, packDir: string): Promise<string> {
  try {
    return await proposal.run().finally(() => {
      if (!proposal.pack) return;
      for (const stale of [SCOPE_FILE, REJECTION_FILE]) remove(join(packDir, stale));
      writeFiles(packDir, proposal.pack);
    });
  } catch (error) {
    if (proposal.pack) replaceFile(join(packDir, REJECTION_FILE), rejection(error));
    throw error;
  }
}
