import type { Processes } from "../../base/process/mod.ts";

export interface Rewind {
  /** Where an earlier run began. If that was in another setup, this one's first commit stands in. */
  to: string;
  /** The ref under `refs/crucible/` for what the workspace held. */
  keepAs: string;
}

export interface WorkspaceOptions {
  /** Start a new run from an earlier commit. */
  rewind?: Rewind;
  stateDir: string;
  processes: Processes;
  /** Carry on the run recorded in `stateDir`. The caller then restores the journal's commit. */
  resume?: boolean;
  /** Set the workspace up again, after saving the previous result on a branch. */
  fresh?: boolean;
  /** A throwaway location to use in place of the manifest's. */
  dir?: string;
  /** Where a GitHub token for the clone is looked for, if not in the children's environment. */
  env?: Record<string, string>;
  note(message: string): void;
  signal?: AbortSignal;
}

/** To stage the same object again is to say that `from` has not changed. */
export interface StagedFile {
  from: string;
  /** Relative to `inputs/`. */
  to: string;
}

/** Anywhere a task can run. */
export interface Tree {
  readonly dir: string;
  /**
   * Puts frozen injects back, from the copies captured at the run's start, and removes what was
   * added to a frozen folder. Returns the paths that had been changed, including any that
   * `snapshot` has put back since the last call.
   */
  restoreFrozen(): Promise<string[]>;
  /** Two trees between which lie the edits that were last undone in these frozen files. */
  undoneEdits(paths: string[]): [from: string, to: string];
  /** Puts files in `inputs/`, read-only, in place of those staged before. */
  stageInputs(files: StagedFile[]): Promise<void>;
  /** Keeps untracked paths, such as a toolbox folder, out of commits and safe from a discard. */
  exclude(paths: string[]): void;
  /** The id of the files as they are now, frozen ones put back. Survives gc and a crash. */
  snapshot(): Promise<string>;
  /** After a `snapshot`: removes the files that a new, self-ignoring `.gitignore` kept out of it. */
  dropHidden(): Promise<string[]>;
}

export interface IsolatedTree extends Tree {
  release(): Promise<void>;
}

/** A long-lived tree beside the workspace, in which no turn ever runs. */
export interface Side {
  /** Takes the files of a tree. What is untracked is as at the checkpoint (`warm`), or gone. */
  receive(id: string): Promise<{ tree: Tree; warm: boolean }>;
  /** Records what is untracked now, such as installed packages and build caches. */
  checkpoint(): void;
  /** Forgets the checkpoint. */
  cool(): void;
}

/** The tree is absent if any path conflicts. */
export interface Merged {
  tree?: string;
  conflicts: string[];
}

export interface Diff {
  /** Cut at 4 MiB. */
  patch: string;
  stat: string;
  paths: string[];
}

export interface FileVersion {
  path: string;
  mode?: string;
  content?: Uint8Array;
}

/** One repository of a composite. */
export interface Component {
  name: string;
  /** Relative to the workspace. */
  path: string;
  prRepo?: string;
}

/** Submodules and a composite's components behave as part of one workspace. */
export interface Workspace extends Tree {
  /** Empty unless the pack is a composite. */
  readonly components: Component[];
  /** The last commit the engine made or restored, whatever a task did to HEAD. */
  head(): string;
  /** The id that `snapshot` gives for a commit's files (default: `head()`). */
  treeOf(commit?: string): Promise<string>;
  /**
   * Commits `tree` (default: the files now) on top of `head()`; the files end up equal to it.
   * Returns `head()` itself when nothing changed.
   */
  commit(message: string, tree?: string): Promise<string>;
  /** Moves `head()` to `commit` and makes the files equal `tree` (default: the commit's). */
  restore(commit?: string, tree?: string): Promise<void>;
  /** A cheaper `restore` of the files alone, which leaves those that no snapshot has recorded. */
  switchTo(tree: string): Promise<void>;
  /** Points `refs/crucible/<name>` at a commit. Characters Git forbids are percent-escaped. */
  keepRef(name: string, commit: string): Promise<string>;
  /** Between commits or trees. */
  diff(from: string, to: string): Promise<Diff>;
  /** Whether a commit or tree is there and intact. */
  hasCommit(id: string): Promise<boolean>;
  /** Each commit's change, for `applyPatch`. Empty where it changed nothing. */
  exportPatches(commits: string[]): Promise<Uint8Array[]>;
  /** The files of `head()` with a patch. Throws a UserError if it does not fit. */
  patchedTree(patch: Uint8Array, name: string): Promise<string>;
  /** Commits a patch on top of `head()`. Throws a UserError, changing nothing, if it does not fit. */
  applyPatch(
    patch: Uint8Array,
    message: string,
  ): Promise<string>;
  /** A commit of `tree` on top of `parent`, which is on no branch. */
  commitAside(tree: string, parent: string, message: string): Promise<string>;
  /** A private clone of `from` (default: the files now), with `prepare_cmd` run. */
  isolate(options?: { from?: string; signal?: AbortSignal }): Promise<IsolatedTree>;
  /** A new, empty side, which lasts until `close`. */
  newSide(): Side;
  /** The regular files of a commit or tree that are not frozen. */
  filesOf(id: string): Promise<string[]>;
  /** A file of a commit or tree, as it is stored. Empty if there is none. */
  textOf(id: string, path: string): Promise<string>;
  /** The tree `ours` with the change from `base` to `theirs`. */
  merged(base: string, ours: string, theirs: string): Promise<Merged>;
  /** Records which of the changed files hold a secret, as a commit does, for a tree that gets none. */
  noteSecrets(from: string, to: string): Promise<void>;
  /** The id of a tree like `id`'s in which each of `paths` holds `text`. */
  overwritten(id: string, paths: string[], text: string): Promise<string>;
  /** The same with whole files. One without `content` is removed. Paths are as in an `Entry`. */
  withFiles(id: string, files: FileVersion[]): Promise<string>;
  close(): Promise<void>;
}
