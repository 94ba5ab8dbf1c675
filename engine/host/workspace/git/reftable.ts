// Refs in a reftable, which only Git can write. It runs in a scratch Git folder that links to the
// table, so no hook or setting of the repository takes part.

import { join } from "node:path";
import { GIT_ENV, requireSuccess } from "../../../base/git.ts";
import { captureBlocking } from "../../../base/process/processes.ts";
import { remove, temporaryDir } from "../files.ts";
import type { ObjectStore } from "./objects.ts";

export class Reftable {
  /** `gitDir` holds the folder `reftable`. */
  constructor(private readonly gitDir: string, private readonly objects: ObjectStore) {}

  /** The command's output, or undefined if there is no such ref. */
  read(...args: string[]): string | undefined {
    const { code, stdout } = this.#run(args);
    return code === 0 ? new TextDecoder().decode(stdout).trimEnd() : undefined;
  }

  write(...args: string[]): void {
    remove(join(this.gitDir, "reftable/tables.list.lock"));
    requireSuccess(args[0], this.#run(args));
  }

  #run(args: string[]) {
    using scratch = temporaryDir("refs");
    const at = (name: string) => join(scratch.path, name);
    Deno.mkdirSync(at("refs"));
    Deno.symlinkSync(this.objects.dir, at("objects"));
    Deno.symlinkSync(join(this.gitDir, "reftable"), at("reftable"));
    Deno.writeTextFileSync(at("HEAD"), "ref: refs/heads/.invalid\n");
    Deno.writeTextFileSync(
      at("config"),
      "[core]\nrepositoryformatversion = 1\nbare = true\n" +
        `[extensions]\nrefstorage = reftable\nobjectformat = ${this.objects.hash}\n`,
    );
    const PATH = Deno.env.get("PATH") ?? "/usr/bin:/bin";
    const env = { ...GIT_ENV, PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_DIR: scratch.path };
    return captureBlocking(["git", ...args], env);
  }
}
