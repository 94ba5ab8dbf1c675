// Python, rsync and others take a file of the same size and whole second for the same file. So no two
// contents of a path may share both. A file keeps its natural time, which is all that make and cargo
// want, unless that second is taken; it then gets the next free one.

import { entryAt, wholeSeconds } from "../files.ts";

/** A file system's clock may be this far behind the system's. */
const LAG_MS = 50;
/** Many contents a second push a file's time ever further ahead. Only the newest are looked through. */
const SEARCHED_SECS = 16;

interface Past {
  /** Contents by second and size. A second alone is one in which any content may have been there. */
  taken: Map<string, string>;
  /** The change time at which the engine left the file. */
  written?: number;
  /** The last second that it was moved to, and the one up to which `taken` has been cleared. */
  movedTo: number;
  cleared: number;
}

/** Paths are absolute, and `content` is any name that only one content has. */
export class Timestamps {
  readonly #paths = new Map<string, Past>();

  knows(path: string): boolean {
    return this.#paths.has(path);
  }

  /** Call before the engine replaces or removes a file. */
  leaving(path: string): void {
    const [past, entry] = [this.#past(path), entryAt(path)];
    if (entry && entry.ctime.getTime() === past.written) return;
    const times = entry
      ? [entry.ctime.getTime(), entry.mtime.getTime()]
      : [Date.now() - LAG_MS, Date.now()];
    for (const time of times) past.taken.set(`${wholeSeconds(time)}`, "");
  }

  /** Records a content that the path had. */
  had(path: string, content: string, { second, size }: { second: number; size: number }): void {
    this.#past(path).taken.set(`${second} ${size}`, content);
  }

  /**
   * Gives a task's edit the present time. It may have brought an old one along, as `mv` does, or shared
   * its second with an edit that only the task's own tools saw.
   */
  renew(path: string): void {
    const [entry, now] = [entryAt(path), new Date()];
    if (!entry?.isFile || wholeSeconds(entry.mtime.getTime()) === wholeSeconds(now.getTime())) {
      return;
    }
    Deno.utimeSync(path, now, now);
  }

  /** Call once a file has new content. Says whether its time had to move. */
  arrived(path: string, content: string, by: "engine" | "task"): boolean {
    const entry = entryAt(path);
    if (!entry?.isFile) return false;
    const past = this.#past(path);
    const isFree = (second: number) =>
      !past.taken.has(`${second}`) &&
      (past.taken.get(`${second} ${entry.size}`) ?? content) === content;
    const now = Date.now();
    let second = wholeSeconds(entry.mtime.getTime());
    const moved = !isFree(second);
    if (moved) {
      second = Math.max(wholeSeconds(now), past.movedTo - SEARCHED_SECS);
      while (!isFree(second)) second++;
      past.movedTo = Math.max(past.movedTo, second);
      Deno.utimeSync(path, new Date(now), new Date(Math.max(now, second * 1000)));
    }
    if (past.cleared < wholeSeconds(now - LAG_MS)) {
      past.cleared = wholeSeconds(now - LAG_MS);
      for (const key of past.taken.keys()) if (parseInt(key) < past.cleared) past.taken.delete(key);
    }
    this.had(path, content, { second, size: entry.size });
    if (by === "engine") past.written = entryAt(path)?.ctime.getTime();
    else past.taken.set(`${wholeSeconds(entry.ctime.getTime())}`, "");
    return moved;
  }

  #past(path: string): Past {
    if (!this.#paths.has(path)) this.#paths.set(path, { taken: new Map(), movedTo: 0, cleared: 0 });
    return this.#paths.get(path)!;
  }
}
