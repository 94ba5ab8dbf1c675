// Writes trees and commits as loose objects, which saves two Git processes for each checkpoint.

import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { linkOrCopy, wholeSeconds } from "../files.ts";

export type HashName = "sha1" | "sha256";
export const GITLINK = "160000";

/** A file in a tree. `path` holds one character for each byte, as names need not be UTF-8. */
export interface Entry {
  path: string;
  mode: string;
  id: string;
}

/** Neither a link nor a submodule. */
export function isRegular({ mode }: Entry): boolean {
  return mode.startsWith("100");
}

export function toRaw(path: string): string {
  return Buffer.from(path).toString("latin1");
}

export function fromRaw(path: string): string {
  return Buffer.from(path, "latin1").toString();
}

/** An `objects` folder. */
export class ObjectStore {
  /** Trees known to be stored and reachable. */
  readonly known = new Set<string>();
  /** An `objects` folder that is to have all that the engine stores here. */
  spare?: string;
  /** Each folder as it was last written, since most stay the same from one tree to the next. */
  readonly #folders = new Map<string, { rows: string; id: string }>();

  constructor(readonly dir: string, readonly hash: HashName) {}

  hashObject(type: string, body: Uint8Array): string {
    return createHash(this.hash).update(`${type} ${body.length}\0`).update(body).digest("hex");
  }

  write(type: string, body: Uint8Array): string {
    const id = this.hashObject(type, body);
    const folder = join(this.dir, id.slice(0, 2));
    const path = join(folder, id.slice(2));
    if (this.known.has(id)) return id;
    if (!existsSync(path)) {
      const scratch = join(folder, `tmp_obj_${Deno.pid}`);
      if (!existsSync(folder)) Deno.mkdirSync(folder);
      const object = Buffer.concat([Buffer.from(`${type} ${body.length}\0`), body]);
      Deno.writeFileSync(scratch, deflateSync(object, { level: 1 }));
      Deno.renameSync(scratch, path);
    }
    this.mirror(id);
    return id;
  }

  /** Gives the spare folder an object. Without `id`, or if that is in a pack, it gets every pack. */
  mirror(id?: string): void {
    if (!this.spare) return;
    const loose = id && join(id.slice(0, 2), id.slice(2));
    const packs = join(this.dir, "pack");
    const names = loose && existsSync(join(this.dir, loose))
      ? [loose]
      : (existsSync(packs) ? readdirSync(packs) : []).map((name) => join("pack", name));
    for (const name of names) {
      Deno.mkdirSync(join(this.spare, name, ".."), { recursive: true });
      linkOrCopy(join(this.dir, name), join(this.spare, name));
    }
  }

  /** The tree that holds exactly these files. */
  writeTree(entries: Entry[]): string {
    const sorted = entries.toSorted((a, b) => a.path < b.path ? -1 : 1);
    let next = 0;
    const folder = (prefix: string): string => {
      let rows = "";
      while (sorted[next]?.path.startsWith(prefix)) {
        const [name, ...below] = sorted[next].path.slice(prefix.length).split("/", 2);
        const { mode, id } = below.length
          ? { mode: "40000", id: folder(`${prefix}${name}/`) }
          : sorted[next++];
        rows += `${mode} ${name}\0${id}\0`;
      }
      const last = this.#folders.get(prefix);
      if (last?.rows === rows && this.known.has(last.id)) return last.id;
      const parts = rows.split("\0").slice(0, -1)
        .map((part, at) => at % 2 ? Buffer.from(part, "hex") : Buffer.from(`${part}\0`, "latin1"));
      const id = this.write("tree", Buffer.concat(parts));
      this.known.add(id);
      this.#folders.set(prefix, { rows, id });
      return id;
    };
    return folder("");
  }

  /** `author` is a whole Git identity with its time; the default is Crucible, now. */
  writeCommit(tree: string, parent: string | undefined, message: string, author?: string): string {
    const who = author ?? engineAuthor(Date.now());
    const head = `tree ${tree}\n${parent ? `parent ${parent}\n` : ""}`;
    const body = message.replaceAll("\0", "").trim();
    const text = `${head}author ${who}\ncommitter ${who}\n\n${body}\n`;
    return this.write("commit", Buffer.from(text));
  }

  /** Power loss leaves empty objects, which Git would trust and never write again. */
  dropEmptyObjects(): void {
    for (const { name } of Deno.readDirSync(this.dir)) {
      if (!/^[0-9a-f]{2}$/.test(name)) continue;
      for (const file of [...Deno.readDirSync(join(this.dir, name))]) {
        const path = join(this.dir, name, file.name);
        if (Deno.lstatSync(path).size === 0) Deno.removeSync(path);
      }
    }
  }
}

/** The Git identity of the engine's own commits, at a time in epoch milliseconds. */
export function engineAuthor(ms: number): string {
  return `Crucible <crucible@localhost> ${wholeSeconds(ms)} +0000`;
}
