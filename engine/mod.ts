/**
 * Runs, rehearses and reads packs. Nothing here prints, exits or handles signals: pass `onEvent`
 * and `signal`, and read the result. A mistake in a pack or an option throws a `UserError`.
 *
 *     const { unreachable, paidTurns } = await rehearse("crucible.toml");
 *     const { valid, result } = await runPlaybook("crucible.toml", { maxCost: 2 });
 *
 * @module
 */
export { SourceError, UserError } from "../dsl/errors.ts";
export { loadManifest } from "./pack/manifest/mod.ts";
export { compileFile } from "./pack/files.ts";
export { runPlaybook } from "./lanes/playbook/mod.ts";
export { rehearse } from "./lanes/rehearse/mod.ts";
export { runResearch } from "./lanes/research/mod.ts";
export { readRecord as readRun } from "./journal/read.ts";

export type { Json, JsonObject } from "../dsl/json.ts";
export type { Workflow } from "../dsl/plan/mod.ts";
export type { EventListener, JournalEvent, RunRecord, RunState, Status } from "./journal/mod.ts";
export type { LoopRow } from "./journal/loop_events.ts";
export type { Manifest } from "./pack/manifest/mod.ts";
export type { PlaybookOptions, PlaybookResult } from "./lanes/playbook/mod.ts";
export type { Rehearsal, RehearsedPath, RehearseOptions, Stubs } from "./lanes/rehearse/mod.ts";
export type { ResearchOptions, ResearchResult, Standing } from "./lanes/research/mod.ts";
export type { RunOptions } from "./runtime/run/mod.ts";
export type { RunSummary, TaskSummary } from "./journal/summary.ts";
