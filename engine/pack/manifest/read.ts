// Reads a manifest. One inside its own workspace is within the agent's reach, so only a commit counts.

import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { fieldOf, type Json } from "../../../dsl/json.ts";
import { TomlDocument } from "./toml/document.ts";

const MAX_BYTES = 4 * 1024 * 1024;

export async function readManifestText(path: string): Promise<string> {
  try {
    const info = await Deno.stat(path);
    if (info.isDirectory) throw new Error("it is a folder; name the crucible.toml in it");
    if (!info.isFile) throw new Error("it is not a regular file");
    if (info.size > MAX_BYTES) {
      throw new Error(`its ${info.size} bytes are over the limit of 4 MiB`);
    }
    const bytes = await Deno.readFile(path);
    if (!isUtf8(bytes)) throw new Error("it is not UTF-8 text; save it as UTF-8");
    return new TextDecoder().decode(bytes);
  } catch (error) {
    throw new UserError(
      error instanceof Deno.errors.NotFound
        ? `there is no manifest at ${path}; name one with --manifest, or write one with \`crucible init\``
        : `cannot read the manifest ${path}: ${messageOf(error)}`,
    );
  }
}

/** The manifest that a run obeys: the file, or its last commit if it lies in its own workspace. */
export async function trustedDocument(path: string, warnings: string[]): Promise<TomlDocument> {
  const onDisk = new TomlDocument(path, await readManifestText(path));
  const dir = ["workspace", "dir"].reduce(fieldOf, onDisk.data as Json | undefined);
  if (typeof dir !== "string") return onDisk;
  const workspace = resolve(path, "..", dir);
  const inside = relative(workspace, resolve(path));
  if (inside.split("/")[0] === "..") return onDisk;

  const text = await committedText(workspace, inside);
  const subject = `${path} lies inside its own workspace`;
  if (text === undefined) {
    warnings.push(`${subject} and is not committed, so the agent could change it; commit it`);
    return onDisk;
  }
  const committed = new TomlDocument(`${path} (at HEAD)`, text);
  if (committed.text.trimEnd() === onDisk.text.trimEnd()) return onDisk;
  if (text.includes("\uFFFD")) {
    throw new UserError(`${committed.file} is not UTF-8 text; save it as UTF-8, and commit it`);
  }
  warnings.push(`${subject}, so it is read from HEAD; commit your changes for them to count`);
  return committed;
}

async function committedText(repository: string, file: string): Promise<string | undefined> {
  if (!existsSync(join(repository, ".git"))) return undefined;
  const { git, noAnswer } = await import("../../base/git.ts");
  // A task can write this repository's settings, so Git must not fetch or substitute anything.
  const env = { GIT_NO_LAZY_FETCH: "1", GIT_NO_REPLACE_OBJECTS: "1", GIT_ALLOW_PROTOCOL: "" };
  return git(["cat-file", "blob", `HEAD:${file}`], { cwd: repository, env }).catch(noAnswer);
}
