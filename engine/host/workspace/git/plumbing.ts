// Git as the engine runs it: in a Git folder of its own, with its own index, that shares only the
// objects of a repository. It has the user's settings as the run's start found them. No hook runs,
// and no filter, monitor or exclude that a task configures has any effect here.

import { Buffer } from "node:buffer";
import { join } from "node:path";
import { type Env, filterEnv } from "../../../base/env.ts";
import { findProgram } from "../../../base/process/find_program.ts";
import type { CaptureOptions, Dialogue, Processes } from "../../../base/process/mod.ts";
import { remove, replaceFile, textAt } from "../files.ts";
import type { Entry, ObjectStore } from "./objects.ts";
import { baseConfig, type Repository } from "./repository.ts";
import { type GitSettings, installSettings, plainSettings } from "./settings.ts";
import { GIT_ENV, missingGit, requireSuccess } from "../../../base/git.ts";

const BLOBS_AT_ONCE = 64;
const SETTINGS = `[core]
\thooksPath = /dev/null
\tquotePath = false
\tsafecrlf = false
\tbigFileThreshold = 8m
[index]
\tversion = 2
`;

export interface PlumbingOptions {
  stdin?: string | Uint8Array;
  /** In place of the repository's own objects. */
  store?: ObjectStore;
  /** Objects to read as well. */
  also?: ObjectStore;
  /** In place of the engine's own index. */
  index?: string;
}

export class Plumbing {
  readonly index: string;
  readonly #config: string;
  readonly #env: Env;
  readonly #git: string;

  /** Makes `gitDir` afresh, which also drops any lock that a killed run left there. */
  constructor(
    readonly gitDir: string,
    readonly workTree: string,
    readonly repository: Repository,
    readonly processes: Processes,
    readonly settings: GitSettings = plainSettings(),
  ) {
    this.index = join(gitDir, "index");
    this.#env = {
      PATH: "/usr/bin:/bin",
      // Filters are the user's programs, and may need any variable but those that steer Git itself.
      ...filterEnv(processes.env, (name) => !/^GIT_(?!LFS_|SSH|SSL_|EXEC_PATH)/.test(name)),
      ...GIT_ENV,
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_DIR: gitDir,
      GIT_WORK_TREE: workTree,
    };
    this.#git = findProgram("git", this.#env.PATH) ?? "git";
    remove(gitDir);
    Deno.mkdirSync(join(gitDir, "refs"), { recursive: true });
    this.#config = baseConfig(repository.objects.hash) +
      installSettings(settings, gitDir, repository) + SETTINGS;
    Deno.symlinkSync(repository.objects.dir, join(gitDir, "objects"));
    Deno.writeTextFileSync(join(gitDir, "HEAD"), "ref: refs/heads/result\n");
    Deno.writeTextFileSync(join(gitDir, "config"), this.#config);
    const shallow = repository.shallow();
    if (shallow) Deno.writeTextFileSync(join(gitDir, "shallow"), shallow);
  }

  /** Writes one of the Git folder's files, unless it already holds `text`. */
  ensure(name: string, text: string): void {
    if (textAt(join(this.gitDir, name)) !== text) replaceFile(join(this.gitDir, name), text);
  }

  #launch(options: PlumbingOptions): CaptureOptions {
    // A task on the host can reach the state folder too.
    this.ensure("config", this.#config);
    const env = {
      ...this.#env,
      ...options.store && { GIT_OBJECT_DIRECTORY: options.store.dir },
      ...options.also && { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(options.also.dir) },
      ...options.index && { GIT_INDEX_FILE: options.index },
    };
    return { cwd: this.workTree, env, clearEnv: true, stdin: options.stdin };
  }

  /** Starts a command in its `--stdin` mode. */
  converse(args: string[]): Dialogue {
    return this.processes.converse([this.#git, ...args], this.#launch({}));
  }

  async bytes(args: string[], options: PlumbingOptions = {}): Promise<Buffer> {
    const settings = this.#launch(options);
    const attempt = () => this.processes.capture([this.#git, ...args], settings).catch(missingGit);
    let result = await attempt();
    // Ctrl-C reaches Git along with the engine, which still has a step to finish.
    if (result.signal) result = await attempt();
    const output = requireSuccess(args[0], result);
    return Buffer.from(output.buffer, output.byteOffset, output.length);
  }

  async text(args: string[], options?: PlumbingOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().trimEnd();
  }

  /** NUL-separated output, one character for each byte. */
  async fields(args: string[], options?: PlumbingOptions): Promise<string[]> {
    return (await this.bytes(args, options)).toString("latin1").split("\0").slice(0, -1);
  }

  /** Every file and submodule of a commit or tree. */
  async list(id: string, store = this.repository.objects): Promise<Entry[]> {
    const entries: Entry[] = [];
    for (const row of await this.fields(["ls-tree", "-r", "-t", "-z", id], { store })) {
      const tab = row.indexOf("\t");
      const [mode, type, id] = row.slice(0, tab).split(" ");
      if (type === "tree") store.known.add(id);
      else entries.push({ path: row.slice(tab + 1), mode, id });
    }
    return entries;
  }

  /** What `read` makes of each blob that is there, by its id. */
  async readBlobs<T>(ids: string[], read: (blob: Buffer) => T): Promise<Map<string, T>> {
    const found = new Map<string, T>();
    for (const left = [...new Set(ids)]; left.length > 0;) {
      const stdin = `${left.splice(0, BLOBS_AT_ONCE).join("\n")}\n`;
      const output = await this.bytes(["cat-file", "--batch"], { stdin });
      for (let at = 0; at < output.length;) {
        const start = output.indexOf("\n", at) + 1;
        const [id, , size] = output.toString("latin1", at, start - 1).split(" ");
        at = size === undefined ? start : start + Number(size) + 1;
        if (size !== undefined) found.set(id, read(output.subarray(start, at - 1)));
      }
    }
    return found;
  }

  /** Sets entries of the engine's index; mode `0` removes one. */
  async updateIndex(entries: Entry[]): Promise<void> {
    const rows = entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}\0`).join("");
    await this.bytes(["update-index", "-z", "--index-info"], {
      stdin: Buffer.from(rows, "latin1"),
    });
  }

  /** Copies what `revisions` reach (`^id` leaves out) from one store to another. */
  async copyObjects(revisions: string[], from: ObjectStore, to: ObjectStore): Promise<void> {
    const args = ["pack-objects", "-q", "--revs", "--non-empty", "--window=0"];
    const stdin = `${revisions.join("\n")}\n`;
    Deno.mkdirSync(join(to.dir, "pack"), { recursive: true });
    await this.bytes([...args, join(to.dir, "pack/pack")], { stdin, store: to, also: from });
    to.mirror();
  }
}
