// Runs tasks in a pack's workspace, or in private clones of it, and records what they leave there.

import { join } from "node:path";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import type { CallTask } from "../../../dsl/plan/types.ts";
import { filesUnder } from "../../base/files.ts";
import { temporaryDir } from "../../host/workspace/files.ts";
import { type Edits, instanceName, type Settlement } from "../../journal/events.ts";
import { blocked, type Job, type Outcome, type Runner } from "../executor/mod.ts";
import { clip } from "../../base/text/format.ts";
import { DiskError, refuseFullDisk } from "../../host/workspace/disk_errors.ts";
import type { StagedFile, Tree, Workspace } from "../../host/workspace/mod.ts";
import { runAgent } from "./agent.ts";
import { fieldProblems } from "./fields.ts";
import { fileProblems, FileStore, fingerprint, stagedFiles } from "./files.ts";
import type { Host } from "./host.ts";
import { aborted, failed } from "./outcomes.ts";
import { isWork, performEngineTask, performWork, type WorkTask } from "./perform.ts";

export interface WorkspaceHost extends Host {
  stateDir: string;
  workspace: Workspace;
  /** The file parameters, which every task finds under `inputs/`. */
  paramFiles?: StagedFile[];
}

export class WorkspaceRunner implements Runner {
  readonly #files: FileStore;

  /**
   * A playbook commits each passing task and undoes any other. A loop commits only what it keeps, so
   * there a task's row records the uncommitted tree.
   */
  constructor(private readonly host: WorkspaceHost, private readonly mode: "playbook" | "loop") {
    this.#files = new FileStore(host.stateDir, host.processes);
  }

  async attempt(job: Job): Promise<Outcome> {
    const { task } = job;
    if (task.kind === "call" && this.host.call) return this.#call(task, job);
    if (!isWork(task)) return performEngineTask(task, job, this.host);
    if (task.isolated) return this.#isolated(task, job);
    const outcome = await this.#work(task, job, this.host.workspace);
    return { ...outcome, ...await this.#checkpoint(job, outcome) };
  }

  async rollBack(reviewer: string, to?: string): Promise<{ commit: string; draft: string }> {
    const { workspace, journal: { state: { start } } } = this.host;
    const commit = to ?? start!.base!;
    const draft = await this.#keepDraft(reviewer, workspace.head());
    await workspace.restore(commit);
    return { commit, draft };
  }

  async merge(
    step: string,
    { base, tree }: Edits,
    accepted: boolean,
  ): Promise<Partial<Settlement>> {
    const { workspace } = this.host;
    const [message, before] = [`task ${step}`, workspace.head()];
    const merged = accepted &&
      await workspace.merged(await workspace.treeOf(base), await workspace.treeOf(), tree);
    if (merged && merged.tree) {
      const commit = await workspace.commit(message, merged.tree);
      return commit === before ? {} : { commit };
    }
    const draft = await this.#keepDraft(step, await workspace.commitAside(tree, base, message));
    if (!merged) return { draft };
    const paths = clip(merged.conflicts.join(", "), 300);
    const note = `its edits conflict with earlier ones in ${paths}; they are in ${draft}`;
    return { status: "fail", note, draft, complete: undefined };
  }

  async #keepDraft(step: string, commit: string): Promise<string> {
    const { workspace, journal: { state: { start } } } = this.host;
    return await workspace.keepRef(`drafts/${start!.run_id}/${step}`, commit);
  }

  async #call(task: CallTask, job: Job): Promise<Outcome> {
    using scratch = temporaryDir("call");
    const dir = scratch.path;
    const outcome = await this.host.call!(task, job, dir);
    if (outcome.status !== "pass") return outcome;
    const files = filesUnder(dir);
    // A target that was skipped passes with nothing, and says so in its note.
    const notes = outcome.note ? [] : [
      ...await fieldProblems(task.emits, outcome.output),
      ...await fileProblems(task.emitsFiles, dir),
    ];
    const refusal = notes.join("; ") || (files.length > 0 && this.#files.keep(job, dir, files));
    if (refusal) return { ...outcome, ...failed(refusal, outcome.output) };
    return { ...outcome, files: files.length > 0 ? files : undefined };
  }

  async #isolated(task: WorkTask, job: Job): Promise<Outcome> {
    const { workspace } = this.host;
    const from = job.edits?.tree ?? job.plan.tree ?? workspace.head();
    const tree = await workspace.isolate({ from, signal: job.signal }).catch((error): Outcome => {
      if (job.signal.aborted) return aborted();
      if (!(error instanceof UserError) || error instanceof DiskError) throw error;
      return { status: "transport", transport: "workspace", note: error.message };
    });
    if ("status" in tree) return tree;
    try {
      const outcome = await this.#work(task, job, tree);
      if (outcome.status !== "pass" || this.mode === "loop") return outcome;
      return { ...outcome, ...await this.#leftIn(tree, from, task, job) };
    } finally {
      await tree.release();
    }
  }

  /** The edits of an isolated task that has passed, or a warning that they are lost. */
  async #leftIn(tree: Tree, from: string, task: WorkTask, job: Job): Promise<Partial<Outcome>> {
    if (!(task.merge ?? task.kind !== "evaluate")) return {};
    const { workspace } = this.host;
    const after = await tree.snapshot();
    if (after === await workspace.treeOf(from)) return {};
    if (task.merge) return { edits: { base: job.edits?.base ?? from, tree: after } };
    const declared = task.emitsFiles.map(({ path }) => join(path));
    const lost = (await workspace.diff(from, after)).paths.filter((it) => !declared.includes(it));
    if (lost.length === 0) return {};
    return {
      warning:
        `${task.name} is isolated, so its edits (${clip(lost.join(", "), 100)}) were thrown ` +
        "away; set merge = True to keep them, or merge = False to say that is meant",
    };
  }

  async #work(task: WorkTask, job: Job, tree: Tree): Promise<Outcome> {
    try {
      await tree.stageInputs([
        ...stagedFiles(this.host.stateDir, job),
        ...this.host.paramFiles ?? [],
      ]);
    } catch (error) {
      // A full disk must stop the run where it can resume, not settle the task.
      if (!(error instanceof Deno.errors.NotFound)) throw error;
      return {
        ...blocked("staging_refused"),
        note: `cannot stage its inputs: ${messageOf(error)}`,
      };
    }
    await tree.restoreFrozen();
    const paths = task.emitsFiles.map(({ path }) => path);
    const before = paths.map((path) => fingerprint(tree.dir, path));
    const outcome = await performWork(task, job, this.host, {
      root: tree.dir,
      runAgent: (task, check) => runAgent(task, job, this.host, { tree, check }),
    });

    const wentWrong = outcome.status === "fail" || outcome.status === "transport";
    if (this.mode === "playbook" && wentWrong) refuseFullDisk(job.id.task, tree.dir);

    // A failure's files are evidence only if this attempt wrote every one of them.
    const explainsFailure = outcome.status === "fail" && !outcome.timedOut && !outcome.aborted &&
      paths.every((path, index) =>
        ![undefined, before[index]].includes(fingerprint(tree.dir, path))
      );
    if (paths.length === 0 || (outcome.status !== "pass" && !explainsFailure)) return outcome;
    const refusal = this.#files.keep(job, tree.dir, paths);
    if (!refusal) return { ...outcome, files: paths };
    return explainsFailure ? outcome : { ...outcome, ...failed(refusal, outcome.output) };
  }

  async #checkpoint(job: Job, outcome: Outcome): Promise<Pick<Outcome, "commit" | "tree">> {
    const { workspace } = this.host;
    if (this.mode === "playbook" && outcome.status === "pass") {
      await this.#noteUndone(job);
      const before = workspace.head();
      const commit = await workspace.commit(`task ${instanceName(job.id)}`);
      return commit === before ? {} : { commit };
    }
    if (this.mode === "loop" && outcome.status !== "transport" && !outcome.aborted) {
      return { tree: await workspace.snapshot() };
    }
    await workspace.restore(undefined, job.plan.tree);
    return {};
  }

  /** The task passed, so without a word its author would take these changes for kept. */
  async #noteUndone({ id }: Job): Promise<void> {
    const paths = await this.host.workspace.restoreFrozen();
    if (paths.length === 0) return;
    const named = clip(paths.join(", "), 300);
    const msg = `${id.task} changed what is frozen, and that is undone: ${named}`;
    this.host.journal.append({ kind: "note", msg });
  }
}
