// Which versions of files hold a secret. Later tasks need such a file, so it is committed like any
// other, and its id is noted beside the objects: `adopt` and `diff` may not know the value.

import { Buffer } from "node:buffer";
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { countSecrets } from "../../../base/process/mod.ts";
import { textAt } from "../files.ts";
import { type Entry, GITLINK } from "./objects.ts";
import type { Plumbing } from "./plumbing.ts";

const LIST = "info/crucible-secrets";

type Change = Pick<Entry, "id" | "mode"> & { was?: string };

export class SecretBlobs {
  readonly #ids: Set<string>;

  /** `objects` is the workspace's own folder of Git objects. */
  constructor(objects: string) {
    this.#ids = new Set(textAt(join(objects, LIST))?.match(/\w+/g));
  }

  /** The id may be abbreviated, as in a patch. */
  has(id?: string): boolean {
    return id !== undefined && this.#ids.values().some((known) => known.startsWith(id));
  }

  /**
   * Takes in changes, oldest first, and returns the new ids. A value that a file had from the start,
   * such as a password that is also a word, is no leak of ours.
   */
  async find(plumbing: Plumbing, changes: Change[]): Promise<string[]> {
    const { secrets } = plumbing.processes;
    const files = changes.filter(({ mode }) => mode.startsWith("1") && mode !== GITLINK);
    const ids = secrets.length > 0 ? files.flatMap(({ id, was }) => was ? [id, was] : id) : [];
    const counts = await plumbing.readBlobs(ids, (blob) => countSecrets(blob, secrets));
    const found = [];
    for (const { id, was } of files.filter(({ id }) => !this.has(id))) {
      const [now = [], before = []] = [counts.get(id), counts.get(was ?? "")];
      // One that held a value which is unknown now, as after a rotation, may hold it still.
      const holds = this.has(was)
        ? now.some(Boolean) || !before.some(Boolean)
        : now.some((count, at) => count > (before[at] ?? 0));
      if (!holds) continue;
      this.#ids.add(id);
      found.push(id);
    }
    return found;
  }

  /** As `find`, and for good. */
  async record(plumbing: Plumbing, changes: Change[]): Promise<void> {
    const found = await this.find(plumbing, changes);
    const { dir, spare } = plumbing.repository.objects;
    for (const objects of found.length === 0 ? [] : spare ? [dir, spare] : [dir]) {
      mkdirSync(dirname(join(objects, LIST)), { recursive: true });
      appendFileSync(join(objects, LIST), `${found.join("\n")}\n`, { flush: true });
    }
  }

  /** A patch with one line in place of each such file's change, unless `canMask` its text. */
  leaveOut(patch: Uint8Array, canMask = (_: string) => false): Uint8Array {
    if (this.#ids.size === 0) return patch;
    const whole = Buffer.from(patch).toString("latin1");
    const rest = whole.split(/^(?=diff --git )/m).map((part) => {
      const [, was, id] = /^index (\w+)\.\.(\w+)/m.exec(part) ?? [];
      const holds = this.has(was) || this.has(id);
      if (!holds || canMask(Buffer.from(part, "latin1").toString())) return part;
      const name = /^diff --git .* "?b\/(.*?)"?$/m.exec(part)?.[1];
      return `# ${name} is left out, since it holds a secret\n`;
    }).join("");
    return rest === whole ? patch : Buffer.from(rest, "latin1");
  }
}
