// The stages of `scope`: ingest, propose, validate, freeze. The first failure ends it.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import type { Findings } from "../../host/agents/mod.ts";
import { clip, plural } from "../../base/text/format.ts";
import { onDisk } from "../../host/workspace/disk_errors.ts";
import { entryAt, remove, replaceFile } from "../../host/workspace/files.ts";
import { loadManifest, loadPack } from "../../pack/manifest/mod.ts";
import { checkPack } from "../check/check.ts";
import { openDesk, openJournal } from "./desk.ts";
import { PICTURE_FILE, REJECTION_FILE, SCOPE_FILE } from "./digest.ts";
import { freeze, rejection } from "./freeze.ts";
import { ingest } from "./ingest.ts";
import { repoTable } from "./propose/complete.ts";
import { readFiles, writeFiles } from "./propose/files.ts";
import { Proposal } from "./propose/mod.ts";
import type { Goal, Round, ScopeOptions, ScopeReport, Stage } from "./types.ts";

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

/** A drafted pack brings its own, confined `check`. */
async function validate(
  { packDir, env, overrides, signal }: ScopeOptions,
  check?: () => Promise<Findings>,
): Promise<Findings> {
  const path = join(packDir, "crucible.toml");
  await compileSibling(path, join(packDir, "workflow.star"));
  const unconfined = overrides?.backend === "local";
  const found = await (check ? check() : checkPack(path, { env, unconfined, signal }));
  if (found.problems.length === 0) await draw(path, join(packDir, PICTURE_FILE));
  return found;
}

async function draw(path: string, picture: string): Promise<void> {
  const { loopWorkflow } = await import("../../../dsl/plan/default_loop.ts");
  const { planPng } = await import("../../views/image/mod.ts");
  const { workflow } = await loadPack(path, { standIns: true });
  replaceFile(picture, await planPng(loopWorkflow(workflow)));
}

/** A manifest that names its source, and a source that needs values, are compiled for each run. */
async function compileSibling(path: string, source: string): Promise<void> {
  const { workflow, packDir } = await loadManifest(path);
  if (workflow?.file || !existsSync(source)) return;
  const { paramsSchema } = await import("../../../dsl/workflow/compile.ts");
  const { compileFile, readSource } = await import("../../pack/files.ts");
  const { writeWorkflowBlock } = await import("../../pack/generated_block.ts");
  const { required } = paramsSchema(readSource(source));
  if (Array.isArray(required) && required.length > 0) return;
  writeWorkflowBlock(path, await compileFile(source, { packDir }));
}
