import { Buffer } from "node:buffer";
import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { GitError } from "../../../base/git.ts";
import { redactBytes } from "../../../base/process/mod.ts";
import { MASKED_PATCH } from "../../../journal/patches.ts";
import { remove } from "../files.ts";
import type { Modules } from "./modules.ts";
import type { Plumbing } from "./plumbing.ts";
import { SecretBlobs } from "./secret_blobs.ts";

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

  async create(tree: string, parent: string, given: string, author?: string): Promise<string> {
    const message = this.plumbing.processes.redact(given);
    await this.noteSecrets(parent, tree);
    const commit = await this.modules?.commit(tree, parent, message, author) ??
      this.plumbing.repository.objects.writeCommit(tree, parent, message, author);
    this.#trees.set(commit, tree).set(tree, tree);
    return commit;
  }

  async noteSecrets(before: string, to: string): Promise<void> {
    if (this.plumbing.processes.secrets.length === 0) return;
    const from = await this.treeOf(before);
    const fields = await this.plumbing.fields(["diff-tree", "-r", "-z", "--raw", "-M", from, to]);
    const changes = fields.flatMap((field) => {
      const [, mode, was, id] = /^:\d+ (\d+) (\w+) (\w+) \w+$/.exec(field) ?? [];
      return id ? { mode, id, was: /[^0]/.test(was) ? was : undefined } : [];
    });
    await new SecretBlobs(this.plumbing.repository.objects.dir).record(this.plumbing, changes);
  }

  /** Keeps a tree from `git gc`. */
  pin(tree: string): string {
    this.plumbing.repository.writeRef(`refs/crucible/trees/${tree}`, tree);
    this.#trees.set(tree, tree);
    return tree;
  }

  /** Each commit's change from its parent, from two Git processes in all, with secrets masked. */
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
    const secretBlobs = new SecretBlobs(this.plumbing.repository.objects.dir);
    return pairs.map((pair, index) => {
      const start = end + pair.length;
      end = index + 1 < pairs.length
        ? output.indexOf(`\n${pairs[index + 1]}`, start - 1) + 1
        : output.length;
      return this.#masked(output.subarray(start, end), secretBlobs);
    });
  }

  #masked(patch: Uint8Array, secretBlobs: SecretBlobs): Uint8Array {
    const { redact, secrets } = this.plumbing.processes;
    const canMask = (text: string) =>
      !text.includes("\nGIT binary patch\n") && redact(text) !== text;
    const rest = secretBlobs.leaveOut(patch, canMask);
    const shown = secrets.length > 0 ? redactBytes(rest, redact) : rest;
    return shown === patch ? patch : Buffer.concat([Buffer.from(MASKED_PATCH), shown]);
  }

  /** The tree that results from applying `patch` to `tree`. */
  async patchedTree(tree: string, patch: Uint8Array, name: string): Promise<string> {
    const { plumbing } = this;
    const index = join(plumbing.gitDir, "patch-index");
    remove(index);
    try {
      await plumbing.bytes(["read-tree", tree], { index });
      await plumbing.bytes(["apply", "--cached", "--whitespace=nowarn"], { index, stdin: patch });
      return await plumbing.text(["write-tree"], { index });
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      throw new UserError(`cannot replay the commit "${name}": ${error.said}`);
    }
  }
}
