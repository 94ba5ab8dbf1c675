// What a candidate changes: the workspace's files, and whatever `[world]` commands reach. One
// candidate is in place at a time, and this remembers which, so nothing is put in place twice.

import { UserError } from "../../../dsl/errors.ts";
import type { LoopRow } from "../../journal/loop_events.ts";
import { lastLine } from "../../base/process/mod.ts";
import type { Run } from "../../runtime/run/mod.ts";
import {
  type Call,
  runWorldCommand,
  type WorldCommand,
  type WorldResult,
  worldToken,
} from "../../host/world_commands.ts";

const KEPT = Symbol("the last kept state");

export class World {
  /** Whose changes are in place. Undefined when that is not known. */
  #holder: unknown = KEPT;
  /** The folder has been cleared of strays since it last stood idle, as it does in a pause. */
  #isSwept = false;

  /** `onMove` is told whenever the workspace's files are replaced. */
  constructor(
    private readonly run: Run,
    private readonly signal: AbortSignal,
    private readonly onMove: () => void,
  ) {}

  /** Something else may have changed it, as when the process died. */
  distrust(): void {
    this.#holder = undefined;
  }

  /**
   * Gives `holder` the kept world with the files `tree` (default: the kept ones), unless it has the
   * world already. Says whether it had to. `untouched` if no holder ever runs a program there.
   */
  async lend(holder: unknown, tree?: string, { untouched = false } = {}): Promise<boolean> {
    if (this.#holder === holder) return false;
    if (this.run.manifest.world.restore_cmd || !tree) await this.restore();
    const isKnown = untouched && this.#isSwept && this.#holder !== undefined;
    this.#holder = undefined;
    if (tree) await (isKnown ? this.run.workspace.switchTo(tree) : this.#setFiles(undefined, tree));
    this.#isSwept = tree !== undefined;
    this.#holder = holder;
    return true;
  }

  /** Goes back to how things were when `row` was kept. Returns why that failed, if it did. */
  async visit(row: LoopRow, options: Call): Promise<string | undefined> {
    if (this.#holder === row) return;
    this.#holder = undefined;
    await this.#setFiles(undefined, await this.run.workspace.treeOf(row.commit));
    await this.#restoreState(row, this.signal);
    const { failure } = this.run.manifest.world.restore_cmd
      ? { failure: undefined }
      : await this.apply(options);
    if (!failure) this.#holder = row;
    return failure;
  }

  apply(options: Call = {}): Promise<WorldResult> {
    return this.#command("apply_cmd", options);
  }

  /**
   * Without `restore_cmd` nothing undoes `apply_cmd`, so what it built may be a discarded
   * candidate's. This applies the kept files again.
   */
  async rebuild(options: Call = {}): Promise<void> {
    const { apply_cmd, restore_cmd } = this.run.manifest.world;
    if (!apply_cmd || restore_cmd) return;
    const { failure } = await this.apply(options);
    if (failure) this.run.note(`on the kept files, ${failure}`);
    await this.#setFiles();
  }

  /** Back to the last kept state. A world that cannot be restored ends the run. */
  async restore(signal = this.signal): Promise<void> {
    this.#isSwept = false;
    if (this.#holder === KEPT) return;
    const { head, best } = this.run.journal.state.loop;
    this.#holder = undefined;
    await this.#setFiles(head);
    await this.#restoreState(best, signal);
    this.#holder = KEPT;
  }

  /** Records the world as it is beside `commit`, for the row that makes the pair the best. */
  async snapshot(commit: string): Promise<Pick<LoopRow, "commit" | "kept_snap">> {
    this.#holder = undefined;
    this.onMove();
    const { stdout, failure } = await this.#command("snapshot_cmd", {});
    const token = lastLine(stdout);
    const problem = failure ??
      (this.run.manifest.world.snapshot_cmd && !token && "snapshot_cmd printed no token");
    if (problem) throw new UserError(`${problem}. Mend that, then run again with --resume.`);
    this.#holder = KEPT;
    return { commit, kept_snap: token ? `${commit}\t${token}` : commit };
  }

  #setFiles(commit?: string, tree?: string): Promise<void> {
    this.onMove();
    return this.run.workspace.restore(commit, tree);
  }

  async #restoreState(row: LoopRow | undefined, signal: AbortSignal): Promise<void> {
    const token = row && worldToken(row);
    if (token === undefined) return;
    const { failure } = await this.#command("restore_cmd", {
      env: { CRUCIBLE_TOKEN: token },
      signal,
    });
    if (failure) throw new UserError(`${failure}. Mend that, then run again with --resume.`);
  }

  async #command(key: WorldCommand, options: Call): Promise<WorldResult> {
    const { manifest, workspace } = this.run;
    if (manifest.world[key]) await workspace.restoreFrozen();
    return runWorldCommand(this.run, key, workspace.dir, { signal: this.signal, ...options });
  }
}
