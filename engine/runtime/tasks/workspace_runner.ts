// Runs tasks in a pack's workspace, or in private clones of it, and records what they leave there.

import { messageOf, UserError } from "../../../dsl/errors.ts";
import { blocked, type Job, type Outcome, type Runner } from "../executor/mod.ts";
import { clip } from "../../base/text/format.ts";
import { DiskError, refuseFullDisk } from "../../host/workspace/disk_errors.ts";
import type { Tree, Workspace } from "../../host/workspace/mod.ts";
import { runAgent } from "./agent.ts";
import { FileStore, fingerprint, stagedFiles } from "./files.ts";
import type { Host } from "./host.ts";
import { aborted, failed } from "./outcomes.ts";
import { isWork, performEngineTask, performWork, type WorkTask } from "./perform.ts";

export interface WorkspaceHost extends Host {
  stateDir: string;
  workspace: Workspace;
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
    if (!isWork(task)) return performEngineTask(task, job, this.host);
    if (task.isolated) return this.#isolated(task, job);
    const outcome = await this.#work(task, job, this.host.workspace);
    return { ...outcome, ...await this.#checkpoint(job, outcome) };
  }

  async rollBack(reviewer: string, to?: string): Promise<{ commit: string; draft: string }> {
    const { workspace, journal: { state: { start } } } = this.host;
    const commit = to ?? start!.base!;
    const name = `drafts/${start!.run_id}/${reviewer}`;
    await workspace.keepRef(name, workspace.head());
    await workspace.restore(commit);
    return { commit, draft: `refs/crucible/${name}` };
  }

  async #isolated(task: WorkTask, job: Job): Promise<Outcome> {
    const { workspace } = this.host;
    const from = job.plan.tree ?? workspace.head();
    const tree = await workspace.isolate({ from, signal: job.signal }).catch((error): Outcome => {
      if (job.signal.aborted) return aborted();
      if (!(error instanceof UserError) || error instanceof DiskError) throw error;
      return { status: "transport", transport: "workspace", note: error.message };
    });
    if ("status" in tree) return tree;
    try {
      return await this.#work(task, job, tree);
    } finally {
      await tree.release();
    }
  }

  async #work(task: WorkTask, job: Job, tree: Tree): Promise<Outcome> {
    try {
      await tree.stageInputs(stagedFiles(this.host.stateDir, job));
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
    const refusal = this.#files.keep(job, tree.dir);
    if (!refusal) return { ...outcome, files: paths };
    return explainsFailure ? outcome : { ...outcome, ...failed(refusal, outcome.output) };
  }

  async #checkpoint(job: Job, outcome: Outcome): Promise<Pick<Outcome, "commit" | "tree">> {
    const { workspace } = this.host;
    if (this.mode === "playbook" && outcome.status === "pass") {
      await this.#noteUndone(job);
      const message = `task ${job.id.task}`;
      return { commit: await workspace.commit(message, undefined, { allowEmpty: true }) };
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
