// Submodules and a composite's components. The engine works on one flat tree of all the files, so
// snapshots, discards, diffs and isolated trees need no special case. Only a commit is folded back
// into one commit for each repository that changed, joined by gitlinks.

import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { entryAt, makeParents, vacate } from "../files.ts";
import { type Entry, fromRaw, GITLINK, type ObjectStore } from "./objects.ts";
import type { Plumbing } from "./plumbing.ts";
import { Repository } from "./repository.ts";

/** A checked-out module. Paths are relative to the workspace. */
export interface ModulePlace {
  path: string;
  gitDir: string;
  branch?: string;
}

/** A gitlink at any depth. Without `repository` it is not checked out. */
export interface Link {
  path: string;
  commit: string;
  repository?: Repository;
  branch?: string;
}

interface Shape {
  tree: string;
  links: Entry[];
}

export class Modules {
  readonly #checkedOut: Map<string, ModulePlace & { repository: Repository }>;
  readonly #shapes = new Map<string, Shape>();
  readonly #root: ObjectStore;

  constructor(private readonly plumbing: Plumbing, places: ModulePlace[]) {
    this.#root = plumbing.repository.objects;
    this.#checkedOut = new Map(places.map((place) => [
      place.path,
      { ...place, repository: new Repository(join(plumbing.workTree, place.gitDir)) },
    ]));
  }

  /** The modules that are checked out under `commit`; undefined if it has no gitlink at all. */
  static async discover(plumbing: Plumbing, commit: string): Promise<ModulePlace[] | undefined> {
    const root = plumbing.workTree;
    let places: ModulePlace[] | undefined;
    const visit = async (id: string, store: ObjectStore, prefix: string): Promise<void> => {
      for (const link of (await plumbing.list(id, store)).filter(isLink)) {
        places ??= [];
        const path = prefix + fromRaw(link.path);
        const repository = Repository.at(join(root, path));
        if (!repository) continue;
        places.push({ path, gitDir: relative(root, repository.gitDir) });
        await visit(link.id, repository.objects, `${path}/`);
      }
    };
    await visit(commit, plumbing.repository.objects, "");
    return places;
  }

  get repositories(): Repository[] {
    return [...this.#checkedOut.values()].map(({ repository }) => repository);
  }

  /** The flat tree of a commit's files. */
  async flatten(commit: string): Promise<string> {
    const known = this.plumbing.repository.readRef(filesRef(commit));
    if (known) return known;
    const files: Entry[] = [];
    const gather = async (id: string, store: ObjectStore, prefix: string): Promise<void> => {
      for (const entry of await this.plumbing.list(id, store)) {
        const path = prefix + entry.path;
        const module = this.#storeAt(path);
        if (!isLink(entry)) files.push({ ...entry, path });
        else if (module) {
          await this.plumbing.copyObjects([`${entry.id}^{tree}`], module, this.#root);
          await gather(entry.id, module, `${path}/`);
        }
      }
    };
    await gather(commit, this.#root, "");
    return this.#remember(commit, this.#root.writeTree(files));
  }

  /** Commits a flat tree on top of `parent`, and in each module whose files changed. */
  async commit(tree: string, parent: string, message: string, author?: string): Promise<string> {
    const fold = async (files: Entry[], id: string, store: ObjectStore, prefix: string) => {
      const before = await this.#readShape(id, store);
      const links: Entry[] = [];
      for (const link of before.links) {
        const module = this.#storeAt(prefix + link.path);
        const under = `${link.path}/`;
        const inside = files.filter(({ path }) => path.startsWith(under))
          .map((file) => ({ ...file, path: file.path.slice(under.length) }));
        // A module that was deleted or replaced loses its link.
        if (module ? inside.length === 0 : inside.length > 0) continue;
        if (files.some(({ path }) => `${link.path}/`.startsWith(`${path}/`))) continue;
        files = files.filter(({ path }) => !path.startsWith(under));
        links.push(
          module ? { ...link, id: await fold(inside, link.id, module, prefix + under) } : link,
        );
      }
      const after = store.writeTree([...files, ...links]);
      if (store !== this.#root) {
        if (after === before.tree) return id;
        await this.plumbing.copyObjects([after, `^${before.tree}`], this.#root, store);
      }
      const commit: string = store.writeCommit(after, id, message, author);
      this.#shapes.set(commit, { tree: after, links });
      return commit;
    };
    const commit = await fold(await this.plumbing.list(tree), parent, this.#root, "");
    this.#remember(commit, tree);
    return commit;
  }

  /** Every gitlink under a commit, parents first. */
  async links(commit: string, store = this.#root, prefix = ""): Promise<Link[]> {
    const found: Link[] = [];
    for (const link of (await this.#readShape(commit, store)).links) {
      const raw = prefix + link.path;
      const path = fromRaw(raw);
      found.push({ ...this.#checkedOut.get(path), path, commit: link.id });
      const module = this.#storeAt(raw);
      if (module) found.push(...await this.links(link.id, module, `${raw}/`));
    }
    return found;
  }

  /** Brings each module's HEAD in line with `commit`, and returns the links. */
  async point(commit: string): Promise<Link[]> {
    const links = await this.links(commit);
    const root = this.plumbing.workTree;
    for (const { path, commit: id, repository, branch } of links) {
      makeParents(root, `${path}/.git`);
      if (!repository) continue;
      const pointer = join(root, path, ".git");
      if (pointer !== repository.gitDir && !entryAt(pointer)?.isFile) {
        const target = relative(dirname(pointer), repository.gitDir);
        Deno.writeTextFileSync(vacate(root, `${path}/.git`), `gitdir: ${target}\n`);
      }
      repository.writeRef("refs/crucible/head", id);
      repository.point(id, branch);
    }
    return links;
  }

  #storeAt(rawPath: string): ObjectStore | undefined {
    const module = this.#checkedOut.get(fromRaw(rawPath));
    const store = module?.repository.objects;
    if (!store || existsSync(store.dir)) return store;
    throw new UserError(
      `the Git history of ${module.path} in the workspace was deleted; start over with --fresh`,
    );
  }

  async #readShape(commit: string, store: ObjectStore): Promise<Shape> {
    const shape = this.#shapes.get(commit) ?? {
      tree: await this.plumbing.text(["rev-parse", `${commit}^{tree}`], { store }),
      links: (await this.plumbing.list(commit, store)).filter(isLink),
    };
    this.#shapes.set(commit, shape);
    return shape;
  }

  #remember(commit: string, tree: string): string {
    this.plumbing.repository.writeRef(filesRef(commit), tree);
    return tree;
  }
}

function filesRef(commit: string): string {
  return `refs/crucible/files/${commit}`;
}

function isLink({ mode }: Entry): boolean {
  return mode === GITLINK;
}
