import { cpSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../..");

/** Writes `{path: text}` under `dir`. Text that starts with `#!` is made executable. */
export function writeFiles(dir, files) {
  for (const [path, content] of Object.entries(files)) {
    const target = join(dir, path);
    Deno.mkdirSync(dirname(target), { recursive: true });
    if (typeof content !== "string") Deno.writeFileSync(target, content);
    else {Deno.writeTextFileSync(target, content, {
        mode: content.startsWith("#!") ? 0o755 : 0o644,
      });}
  }
}

/** A temporary folder holding `files`, removed at the end of an `await using` block. */
export function scratch(files = {}) {
  const dir = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "crucible-test-" }));
  writeFiles(dir, files);
  const path = (...parts) => join(dir, ...parts);
  return {
    dir,
    path,
    read: (name) => Deno.readTextFileSync(path(name)),
    write: (more) => writeFiles(dir, more),
    exists: (name) => exists(path(name)),
    async [Symbol.asyncDispose]() {
      const script = 'chmod -R u+rwx "$0"; rm -rf "$0"';
      await new Deno.Command("sh", { args: ["-c", script, dir] }).output();
    },
  };
}

/** A scratch copy of one of the example packs. */
export function example(name) {
  const folder = scratch();
  cpSync(join(ROOT, "examples", name), folder.dir, {
    recursive: true,
    filter: (source) => !["workspace", "state"].includes(basename(source)),
  });
  return folder;
}

export function exists(path) {
  try {
    return Boolean(Deno.lstatSync(path));
  } catch {
    return false;
  }
}

/** The whole lines of a state folder's journal, optionally only those of one kind. */
export function events(stateDir, kind) {
  const path = join(stateDir, "session.jsonl");
  const lines = exists(path) ? Deno.readTextFileSync(path).split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line)).filter((event) => !kind || event.kind === kind);
}
