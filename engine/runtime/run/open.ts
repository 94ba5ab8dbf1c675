// Opens what a run of any lane stands on: the lock, the journal, the agent and the workspace.
// Whatever can refuse the run does so before the last run's record is touched.

import { join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { type Agent, chooseBackend, openAgent, type TurnSettings } from "../../host/agents/mod.ts";
import { openReporter } from "../evidence/mod.ts";
import { parseInference } from "../../base/inference/mod.ts";
import {
  type EventBody,
  Journal,
  JOURNAL_FILE,
  type RunStarted,
  type RunState,
} from "../../journal/mod.ts";
import type { Manifest, Pack } from "../../pack/manifest/mod.ts";
import { confinementText } from "../../host/confine/mod.ts";
import type { Blocked } from "../../journal/blocked.ts";
import type { WorkspaceHost } from "../tasks/mod.ts";
import { plural } from "../../base/text/format.ts";
import { VERSION } from "../../base/version.ts";
import { openWorkspace } from "../../host/workspace/mod.ts";
import { openChildren } from "./environment.ts";
import { inheritanceWarning } from "../../host/command_env.ts";
import { keepParamFiles } from "./param_files.ts";
import { Inbox } from "./inbox.ts";
import { lockState, lockWorkspace } from "./lock.ts";
import { outputListener, type RunOptions } from "./options.ts";
import {
  archiveLastRun,
  checkStateFolder,
  newRunId,
  prepareStateFolder,
  readStartRecord,
  resolveStateDir,
  writeStartRecord,
} from "./state_folder.ts";
import { urlVariables } from "../../../dsl/plan/queries.ts";

export interface Run extends WorkspaceHost, AsyncDisposable {
  manifest: Manifest;
  agent: Agent;
  /** The lane calls `watch` once it has journalled the resume. */
  inbox: Inbox;
  /** The journal held a run already. The lane journals `recovery` and restores the workspace. */
  resumed: boolean;
  note(message: string): void;
}

export interface OpenOptions extends RunOptions {
  /** The turns that the run may take, checked before anything starts. */
  turns: TurnSettings[];
  /** Variables that are masked, and that children get only as a declared secret. */
  withheld?: string[];
  /** Nobody chose `maxCost`. */
  defaultCeiling?: boolean;
  start?: Partial<Pick<RunStarted, "lane" | "loop" | "pack_digest" | "rerun_of" | "rerun_from">>;
  /** The commit that a new run is to start from, in place of the workspace's latest. */
  startFrom?: string;
  /** The journal is here and its workspace is not, so that is set up anew. */
  rebuilds?: boolean;
  /** Slow work that set-up needs, and that a run which is refused need not do. */
  afterChecks?(): Promise<void>;
}

export async function openRun(pack: Pack, options: OpenOptions): Promise<Run> {
  const startedAt = Date.now();
  const { manifest } = pack;
  const { env = Deno.env.toObject(), resume, signal } = options;
  const stateDir = resolveStateDir(manifest, options.stateDir);
  const inference = parseInference(env);

  checkStateFolder(stateDir, manifest);
  prepareStateFolder(stateDir);
  await using resources = new AsyncDisposableStack();
  const { token, leftovers } = resources.use(await lockState(stateDir));
  using duringSetup = new DisposableStack();
  duringSetup.use(lockWorkspace(manifest.workspaceDir));
  const record: Journal["append"] = (event) => journal.append(event);
  const { overrides } = options;
  const backend = chooseBackend(manifest.agent, overrides);
  // What set-up was refused waits for `run_started`, as notes do.
  const blocked: Blocked[] = [];
  const onBlocked = (found: Blocked) => {
    if (journal.state.start) record({ kind: "blocked", ...found });
    else blocked.push(found);
  };
  const withheld = [...options.withheld ?? [], ...urlVariables(pack.workflow)];
  const children = { env, withheld, overrides, token, stateDir, onBlocked };
  const processes = await openChildren(manifest, resources, children);
  const agent = openAgent(manifest, { stateDir, processes, env, inference, overrides, record });
  resources.defer(() => agent.close());
  const found = await agent.check(options.turns, { ceiling: options.maxCost !== undefined });
  if (found.problems.length > 0) throw new UserError(found.problems.join("\n"));
  await options.afterChecks?.();

  // Notes wait for `run_started`, which is a journal's first line.
  const notes = [...pack.warnings, ...found.warnings];
  const inherits = !resume && backend !== "sandbox" && inheritanceWarning(manifest, processes.env);
  if (inherits) notes.push(inherits);
  const { paramFiles, params } = keepParamFiles(pack, stateDir, options.params);
  if (options.defaultCeiling) {
    notes.push(
      `the cost ceiling is $${options.maxCost} by default; change it with --max-cost USD, or ` +
        "lift it with --max-cost none",
    );
  } else if (agent.paid && options.turns.length > 0 && options.maxCost === undefined) {
    notes.push("this run calls a real model and has no cost ceiling");
  }
  const note = (msg: string) => {
    if (journal.state.start) journal.append({ kind: "note", msg });
    else notes.push(msg);
  };
  if (leftovers > 0) notes.push(`ended ${plural(leftovers, "process", "processes")} of a dead run`);
  if (!resume) archiveLastRun(stateDir);
  const redact = processes.secrets.length > 0 ? processes.redact : undefined;
  const journal = Journal.open(join(stateDir, JOURNAL_FILE), { redact });
  resources.defer(() => journal.close());
  if (options.onEvent) journal.subscribe(options.onEvent);
  const reporter = resources.use(await openReporter(stateDir, journal.state, env));
  await reporter?.collectInputs();
  if (reporter) journal.subscribe((event) => reporter.onEvent(event));

  const resumed = journal.state.start !== undefined;
  const earlier = resume ? journal.state.start ?? startAfterSetup(stateDir) : undefined;
  const runId = earlier?.run_id ?? reporter?.runId ?? newRunId();
  // Without a base as yet: a run that is stopped during setup resumes with its flags and ceilings.
  if (!earlier) writeStartRecord(stateDir, startEvent(pack, { ...options, params }, runId));
  const { startFrom } = options;
  const workspace = await openWorkspace(manifest, {
    stateDir,
    processes,
    env,
    resume: earlier !== undefined && !options.rebuilds,
    fresh: options.rebuilds || (options.fresh && !earlier),
    rewind: startFrom === undefined ? undefined : { to: startFrom, keepAs: `before/${runId}` },
    note,
    signal,
  });
  // Setup may have made the folder anew.
  duringSetup.dispose();
  resources.use(lockWorkspace(workspace.dir));
  resources.defer(() => workspace.close());
  if (reporter) reporter.results.exportPatches = (commits) => workspace.exportPatches(commits);

  if (!resumed) {
    if (earlier) await workspace.restore(earlier.base);
    const start = earlier ??
      { ...startEvent(pack, { ...options, params }, runId), base: workspace.head() };
    writeStartRecord(stateDir, start);
    journal.append(start);
  }
  const confinement = confinementText(manifest, backend);
  if (journal.state.start!.confinement !== confinement) note(confinement);
  notes.forEach(note);
  blocked.forEach(onBlocked);

  const place = { journal, stateDir, packDir: manifest.packDir };
  const inbox = resources.use(new Inbox(place, options, startedAt));
  const held = resources.move();
  return {
    manifest,
    stateDir,
    journal,
    processes,
    workspace,
    agent,
    inbox,
    paramFiles,
    env,
    resumed,
    note,
    decision: inference.decision,
    onLines: outputListener(options, reporter?.log),
    [Symbol.asyncDispose]: () => held.disposeAsync(),
  };
}

/** `died` says where, for a run whose process left no ending. */
export function recordResume(
  { journal, inbox, env }: Run,
  died: Omit<Extract<EventBody, { kind: "recovery" }>, "kind">,
): void {
  const { shutdown } = journal.state;
  const ended = shutdown && { class: "clean_exit", detail: `it had ended: ${shutdown.reason}` };
  // A controller resumes its runs by itself.
  const unattended = env.CRUCIBLE_POD_TOKEN ? true : undefined;
  journal.append({ kind: "recovery", ...died, ...ended, unattended });
  if (journal.state.finishing) inbox.halt("stop");
}

export function ceilingsMoved(state: RunState, { maxCost, maxSecs }: RunOptions): boolean {
  return maxCost !== state.maxCost || maxSecs !== state.maxSecs;
}

export function recordCeilings({ journal }: Run, options: RunOptions): void {
  if (!ceilingsMoved(journal.state, options)) return;
  journal.append({ kind: "limits", max_cost: options.maxCost, max_secs: options.maxSecs });
}

/** The start of a run whose journal is empty or lost, if its workspace had been set up. */
function startAfterSetup(stateDir: string): RunStarted | undefined {
  const start = readStartRecord(stateDir);
  return start?.base ? start : undefined;
}

function startEvent({ manifest, lane }: Pack, options: OpenOptions, runId: string): RunStarted {
  return {
    kind: "run_started",
    run_id: runId,
    run_name: (options.env ?? Deno.env.toObject()).CRUCIBLE_RUN_NAME || undefined,
    lane,
    version: VERSION,
    manifest: manifest.path,
    workspace: manifest.workspaceDir,
    params: options.params ?? {},
    variant: options.variant,
    capabilities: options.capabilities,
    overrides: { ...options.overrides },
    confinement: confinementText(manifest, chooseBackend(manifest.agent, options.overrides)),
    max_cost: options.maxCost,
    max_secs: options.maxSecs,
    ...options.start,
  };
}
