// Where a run measures. A verdict should not rest on the folder that the agent wrote in, so two
// sides take the trees instead: one for the best and one for its rival. Each starts every tree from
// what the baseline's set-up and build left, so caches are warm and nothing else is handed on.

import type { Workflow } from "../../../dsl/plan/types.ts";
import type { Place } from "../../journal/loop_events.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import type { Side, Workspace } from "../workspace/mod.ts";
import { isUsersOwn } from "../workspace/setup/users_work.ts";
import { carriedPaths } from "../workspace/tree/excludes.ts";
import { isDependencyFile, listPreparations } from "../workspace/tree/prepare.ts";
import type { BenchCall, Held, Stage } from "./bench.ts";

const SIDES = 2;

interface Slot {
  side: Side;
  id?: string;
  held?: Held;
}

export class RunStage implements Stage {
  #place: Place = "warm";
  /** The least recently used comes first. */
  #slots: Slot[] = [];
  #warming?: Slot;
  /** The tree whose untracked files the sides' checkpoints hold. */
  #home?: string;
  #inWorkspace: { id?: string; held?: Held } = {};

  constructor(private readonly manifest: Manifest, private readonly workspace: Workspace) {}

  get place(): Place {
    return this.#place;
  }

  set place(place: Place) {
    if (place === this.#place) return;
    this.#place = place;
    for (const slot of this.#slots) {
      slot.side.cool();
      slot.id = undefined;
    }
  }

  /** In the workspace, the caller has put the files of `id` there. */
  async hold(id: string, { rival }: BenchCall): Promise<Held> {
    if (this.#place === "workspace") return await this.#holdInWorkspace(id);
    if (this.#warming) return this.#warming.held!;
    const slot = this.#slots.find((slot) => slot.id === id) ??
      this.#allSlots().find((slot) => slot.id === undefined || slot.id !== rival) ?? this.#slots[0];
    this.#slots = [...this.#slots.filter((other) => other !== slot), slot];
    return slot.id === id ? slot.held! : await this.#receive(slot, id);
  }

  /** The workspace's files were replaced, so what was built there may be gone or stale. */
  workspaceMoved(): void {
    this.#inWorkspace.held = undefined;
  }

  /**
   * Gives `home` to up to `count` sides that lack it, and keeps what `work` then leaves in each as
   * the start of every later tree. The workspace has nothing to keep, and `work` runs there as often.
   */
  async warm(home: string, work: () => Promise<unknown>, count = SIDES): Promise<void> {
    if (this.#place === "workspace") {
      for (let done = 0; done < count; done++) await work();
      return;
    }
    for (const slot of this.#allSlots().filter(({ id }) => id !== home).slice(0, count)) {
      await this.#receive(slot, home);
      this.#warming = slot;
      await work().finally(() => this.#warming = undefined);
      if (this.#place === "warm") slot.side.checkpoint();
    }
    this.#home = home;
  }

  #allSlots(): Slot[] {
    while (this.#slots.length < SIDES) this.#slots.push({ side: this.workspace.newSide() });
    return this.#slots;
  }

  async #receive(slot: Slot, id: string): Promise<Held> {
    slot.id = undefined;
    const { tree, warm } = await slot.side.receive(id);
    // Without a build_cmd, prepare_cmd may be the build.
    const builds = this.manifest.judge!.build_cmd !== undefined;
    const prepared = warm &&
      (id === this.#home || builds && !await this.#needsInstall(this.#home ?? id, id));
    slot.id = id;
    return slot.held = { tree, prepared };
  }

  async #holdInWorkspace(id: string): Promise<Held> {
    const { id: last = await this.workspace.treeOf(), held } = this.#inWorkspace;
    if (held && last === id) return held;
    const prepared = !await this.#needsInstall(last, id);
    this.#inWorkspace = { id, held: { tree: this.workspace, prepared } };
    return this.#inWorkspace.held!;
  }

  async #needsInstall(from: string, to: string): Promise<boolean> {
    if (from === to || listPreparations(this.manifest).length === 0) return false;
    return (await this.workspace.diff(from, to)).paths.some(isDependencyFile);
  }
}

/** What ties a pack to its workspace, so that no other folder can stand in for it. */
export function tieToWorkspace(manifest: Manifest, workflow?: Workflow): string | undefined {
  const parts = [manifest, ...manifest.components.map((component) => component.manifest)];
  const { world, preflight, workspaceDir } = manifest;
  const ownCommands = workflow?.tasks.some(({ kind, stage }) =>
    stage === "iteration" && (kind === "command" || kind === "evaluate")
  );
  if (parts.some(({ workspace }) => workspace.setup_cmd)) return "the pack has a setup_cmd";
  if (parts.some((part) => carriedPaths(part).length > 0)) return "the pack carries paths forward";
  if (world.apply_cmd || world.restore_cmd) return "the pack has [world] commands";
  if (preflight) return "the pack has a [preflight]";
  if (ownCommands) return "the graph runs commands of its own";
  if (isUsersOwn(manifest, workspaceDir)) return "that is your own checkout";
}
