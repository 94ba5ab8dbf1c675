// The stages of `scope`: ingest, propose, validate, freeze. The first failure ends it.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError, userMessage } from "../../../dsl/errors.ts";
import type { Findings } from "../../host/agents/mod.ts";
import { clip, plural } from "../../base/text/format.ts";
import { onDisk } from "../../host/workspace/disk_errors.ts";
import { replaceFile } from "../../host/workspace/files.ts";
import { loadManifest, loadPack } from "../../pack/manifest/mod.ts";
import { checkPack } from "../check/check.ts";
import { emptyState } from "../../journal/mod.ts";
import { INTERRUPTED } from "../../runtime/run/mod.ts";
import type { Desk } from "./desk.ts";
import { freeze, PICTURE_FILE, rejection, REJECTION_FILE, SCOPE_FILE } from "./freeze.ts";
import { ingest } from "./ingest.ts";
import { repoTable } from "./propose/complete.ts";
import { readFiles } from "./propose/files.ts";
import { Proposal } from "./propose/mod.ts";
import { deliver, openDrafting } from "./propose/out.ts";
import type { Goal, ScopeOptions, ScopeReport, Stage } from "./types.ts";

const UNCONFINED = "the drafted pack's commands will run on this machine, as you; " +
  "the default backend confines them";

const CAN_CARRY_ON = "finished turns are kept: the same command, or --resume, carries on from here";

/** A failure that a user can act on is a failed stage. Throws only on an interrupt or a bug. */
export async function scope(options: ScopeOptions): Promise<ScopeReport> {
  const { packDir, propose, env, signal } = options;
  const stages: Stage[] = [];
  await using resources = new AsyncDisposableStack();
  let goal: Goal, found: Findings, desk: Desk | undefined, proposal: Proposal | undefined;
  let state = emptyState();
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
      desk = resources.use(await openDrafting(goal, options));
      const { journal, manifest, inbox } = desk.run;
      state = journal.state;
      resources.defer(() => {
        if (!state.shutdown) inbox.end(INTERRUPTED);
        if (state.shutdown!.valid === undefined) options.note(CAN_CARRY_ON);
      });
      if (manifest.agent.backend !== "sandbox") options.note(UNCONFINED);
      const repo = await repoTable(propose.repo, desk.source.commit, env);
      proposal = new Proposal(desk, goal, repo, options);
      return await draft(proposal, options);
    }),
    async validate() {
      found = await validate(options, proposal && (() => proposal!.check(readFiles(packDir))));
      if (found.problems.length > 0) throw new UserError(found.problems.join("\n"));
      const { warnings } = found;
      const counted = warnings.length > 0 ? `, with ${plural(warnings.length, "warning")}:` : "";
      return [`the check passed${counted}`, ...warnings].join("\n");
    },
    async freeze() {
      const rounds = proposal?.rounds ?? [];
      digest = await freeze({ goal, warnings: found.warnings, rounds, state }, options);
      return `wrote ${join(packDir, SCOPE_FILE)} for ${digest}`;
    },
  };

  for (const [name, run] of Object.entries(work) as [Stage["name"], typeof work.propose][]) {
    if (!run) continue;
    const stage = await onDisk(run).then((detail) => ({ name, passed: true, detail }), (error) => {
      signal.throwIfAborted();
      return { name, passed: false, detail: userMessage(error) };
    });
    stages.push(stage);
    options.onStage?.(stage);
    if (!stage.passed) break;
  }
  const { passed: valid, detail: reason } = stages.at(-1)!;
  const outcome = valid ? "finished" : "error";
  // Anything else, such as a ceiling or an outage, leaves the scope open to be carried on.
  const hasVerdict = valid || proposal?.isRejected;
  desk?.run.inbox.end({ outcome, reason, ...hasVerdict && { valid } });
  const unknown = state.costUnknown && { cost_unknown: true as const };
  const rounds = propose && { rounds: proposal?.rounds ?? [] };
  return { stages, digest, cost: state.spent, ...unknown, ...rounds };
}

/** A draft that failed has been paid for, so it is written too, with the reason beside it. */
async function draft(proposal: Proposal, options: ScopeOptions): Promise<string> {
  const detail = await proposal.run().catch((error) => {
    if (error instanceof UserError && proposal.packs.length > 0) {
      deliver(proposal.packs, options);
      replaceFile(join(options.packDir, REJECTION_FILE), rejection(error));
    }
    throw error;
  });
  deliver(proposal.packs, options);
  return detail;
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
