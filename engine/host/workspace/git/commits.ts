import type { Modules } from "./modules.ts";
import type { Plumbing } from "./plumbing.ts";

/** Goes between commits and the flat trees of their files. */
export class Commits {
  readonly #trees = new Map<string, string>();

  constructor(private readonly plumbing: Plumbing, readonly modules?: Modules) {}

  /** The flat tree of a commit. A tree's id gives itself. */
  async treeOf(id: string): Promise<string> {
    let tree = this.#trees.get(id);
    if (tree) return tree;
    tree = await this.plumbing.text(["rev-parse", "--verify", "--end-of-options", `${id}^{tree}`]);
    if (tree !== id && this.modules) tree = await this.modules.flatten(id);
    this.#trees.set(id, tree);
    return tree;
  }

  async create(tree: string, parent: string, message: string): Promise<string> {
    const commit = await this.modules?.commit(tree, parent, message) ??
      this.plumbing.repository.objects.writeCommit(tree, parent, message);
    this.#trees.set(commit, tree).set(tree, tree);
    return commit;
  }

  /** Keeps a tree from `git gc`. */
  pin(tree: string): string {
    this.plumbing.repository.writeRef(`refs/crucible/trees/${tree}`, tree);
    this.#trees.set(tree, tree);
    return tree;
  }
}
