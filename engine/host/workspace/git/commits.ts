import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { GitError } from "../../../base/git.ts";
import { remove } from "../files.ts";
import type { Modules } from "./modules.ts";
import type { Plumbing } from "./plumbing.ts";

/** Goes between commits, the flat trees of their files, and patches that a rerun can replay. */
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

  /** Each commit's change from its parent, from two Git processes in all. */
  async exportPatches(
    ids: string[],
  ): Promise<Uint8Array[]> {
    if (ids.length === 0) return [];
    const stdin = ids.map((id) => `${id}^\n`).join("");
    const parents =
      (await this.plumbing.text(["cat-file", "--batch-check=%(objectname)"], { stdin }))
        .split("\n");
    const pairs: string[] = [];
    for (const [index, id] of ids.entries()) {
      pairs.push(`${await this.treeOf(parents[index])} ${await this.treeOf(id)}\n`);
    }
    const args = ["diff-tree", "--stdin", "-r", "--patch", "--binary", "--full-index"];
    const output = await this.plumbing.bytes(args, { stdin: pairs.join("") });
    // Git echoes each pair before its patch, and no line of a patch looks like one.
    let end = 0;
    return pairs.map((pair, index) => {
      const start = end + pair.length;
      end = index + 1 < pairs.length
        ? output.indexOf(`\n${pairs[index + 1]}`, start - 1) + 1
        : output.length;
      return output.subarray(start, end);
    });
  }

  /** The tree that results from applying `patch` to `tree`. */
  async patchedTree(
    tree: string,
    patch: Uint8Array,
    name: string,
  ): Promise<string> {
    const index = join(this.plumbing.gitDir, "patch-index");
    remove(index);
    await this.plumbing.bytes(["read-tree", tree], { index });
    try {
      await this.plumbing.bytes(["apply", "--cached", "--whitespace=nowarn"], {
        index,
        stdin: patch,
      });
    } catch (error) {
      throw error instanceof GitError
        ? new UserError(`cannot replay the commit "${name}": ${error.said}`)
        : error;
    }
    return this.plumbing.text(["write-tree"], { index });
  }
}
