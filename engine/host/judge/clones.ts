// A stage of fresh clones, for a series' baseline and its best: `verify` and the holdout use it.
// Nothing of the run is in them, and nothing that they leave reaches the run.

import { UserError } from "../../../dsl/errors.ts";
import type { LoopRow } from "../../journal/loop_events.ts";
import type { Segment } from "../../journal/loop_state.ts";
import type { Side } from "../../journal/noise_types.ts";
import { linkNeighbours } from "../neighbours.ts";
import type { IsolatedTree, Workspace } from "../workspace/mod.ts";
import { runWorldCommand, worldToken } from "../world_commands.ts";
import { Bench, type BenchCall, type Held, type Stage } from "./bench.ts";
import { environmentAt, type JudgeHost } from "./measure.ts";
import { Pairs } from "./pairs.ts";
import { invalid } from "./reading.ts";

export class Clones implements Stage, AsyncDisposable {
  readonly bench: Bench;
  readonly #held = new Map<string, Held & { tree: IsolatedTree }>();
  /** The commit whose state the world has. */
  #inWorld?: string;

  constructor(
    private readonly host: JudgeHost & { workspace: Workspace },
    private readonly segment: Segment,
  ) {
    this.bench = new Bench(host, this);
  }

  get #best(): LoopRow {
    return this.segment.keeps.at(-1) ?? this.segment.baseline;
  }

  /** The baseline is the side `best`, and the kept commit is the `candidate`. */
  pairs(call: BenchCall): Pairs {
    const { segment } = this;
    let { scale } = call;
    return new Pairs(async (side: Side) => {
      const { commit } = side === "best" ? segment.baseline : this.#best;
      const env = environmentAt(segment, call.holdout ? undefined : commit);
      const measured = await this.bench.read(commit!, { ...call, scale, env });
      scale ??= measured.scale;
      return measured.reading;
    });
  }

  /** `id` is one of the two commits. */
  async hold(id: string, { signal }: BenchCall): Promise<Held> {
    const { manifest, workspace } = this.host;
    if (!this.#held.has(id)) {
      const tree = await workspace.isolate({ from: id, signal });
      this.#held.set(id, { tree, prepared: true });
      linkNeighbours(manifest, tree.dir);
    }
    const held = this.#held.get(id)!;
    const failure = this.#inWorld !== id && await this.#setWorld(id, held.tree.dir, signal);
    return failure ? { ...held, fault: invalid(failure) } : held;
  }

  /** The world is left as the run kept it, whatever happens. */
  async [Symbol.asyncDispose](): Promise<void> {
    await using trees = new AsyncDisposableStack();
    for (const { tree } of this.#held.values()) trees.defer(() => tree.release());
    const { dir } = this.host.workspace;
    if (this.host.manifest.world.restore_cmd) await this.#restore(this.#best, dir);
    else if (this.#inWorld !== this.#best.commit) {
      await runWorldCommand(this.host, "apply_cmd", dir);
    }
  }

  /** Returns why that failed, if it did. */
  async #setWorld(commit: string, dir: string, signal?: AbortSignal): Promise<string | undefined> {
    const { baseline, keeps } = this.segment;
    const isKeep = keeps.length > 0 && commit === this.#best.commit;
    this.#inWorld = commit;
    // The kept commit is applied as it was in the run: on top of the state kept before it.
    await this.#restore(isKeep ? keeps.at(-2) ?? baseline : baseline, dir, signal);
    if (!isKeep && this.host.manifest.world.restore_cmd) return;
    return (await runWorldCommand(this.host, "apply_cmd", dir, { signal })).failure;
  }

  async #restore(row: LoopRow, dir: string, signal?: AbortSignal): Promise<void> {
    const token = worldToken(row);
    if (token === undefined) return;
    const options = { env: { CRUCIBLE_TOKEN: token }, signal };
    const { failure } = await runWorldCommand(this.host, "restore_cmd", dir, options);
    if (failure) throw new UserError(`cannot measure in a clean clone: ${failure}`);
  }
}
