// A task's declared files: checked in its tree, kept in the state folder, staged for later tasks.

import { type BigIntStats, lstatSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { messageOf } from "../../../dsl/errors.ts";
import type { EmittedFile } from "../../../dsl/plan/mod.ts";
import { entriesUnder, withFolder } from "../../base/files.ts";
import type { Job } from "../executor/mod.ts";
import { type Processes, redactBytes } from "../../base/process/mod.ts";
import { MASKED_DIR } from "../../journal/layout.ts";
import { filesPath, folderName } from "../../journal/paths.ts";
import type { StagedFile } from "../../host/workspace/mod.ts";
import { typeProblems } from "./fields.ts";

const MAX_KEPT_BYTES = 256 << 20;

/** One note for each declared file that is missing, unsafe to copy, or off its schema. */
export async function fileProblems(declared: EmittedFile[], root: string): Promise<string[]> {
  const problems: string[] = [];
  for (const { path, schema } of declared) {
    const what = `the declared file "${path}"`;
    const found = inspect(root, path);
    if (typeof found === "string") problems.push(`${what} ${found}`);
    else if (found.size > MAX_KEPT_BYTES) problems.push(`${what} is over the limit of 256 MiB`);
    else if (schema) problems.push(...await schemaProblems(what, join(root, path), schema));
  }
  return problems;
}

/** Changes whenever the file is written, even with the same bytes. Nothing if it cannot be kept. */
export function fingerprint(root: string, path: string): string | undefined {
  const found = inspect(root, path);
  if (typeof found !== "string") {
    return [found.ino, found.size, found.mtimeNs, found.ctimeNs].join();
  }
}

/** By a row's list of files, so that a tree can tell the files that it has already been given. */
const STAGED = new WeakMap<string[], StagedFile[]>();

export function stagedFiles(stateDir: string, { id, files }: Job): StagedFile[] {
  const byTarget = new Map<string, StagedFile>();
  for (const { node, key, paths } of files) {
    const staged = STAGED.get(paths) ?? paths.map((path) => ({
      from: join(stateDir, filesPath(id, { node, key }), path),
      to: join(folderName({ node, key }), path),
    }));
    STAGED.set(paths, staged);
    for (const file of staged) byTarget.set(file.to, file);
  }
  return [...byTarget.values()];
}

/** Copies a job's declared files into the state folder, all or nothing, within the run's cap. */
export class FileStore {
  #bytes?: number;

  constructor(private readonly stateDir: string, private readonly processes: Processes) {}

  /** Returns why they were refused, if they were. */
  keep({ id }: Job, root: string, paths: string[]): string | undefined {
    const target = join(this.stateDir, filesPath(id, id));
    const others = (this.#bytes ??= bytesUnder(dirname(target))) - bytesUnder(target);
    const total = paths.reduce((sum, path) => sum + bytesUnder(join(root, path)), others);
    if (total > MAX_KEPT_BYTES) return "its files would take the run past the limit of 256 MiB";

    const draft = join(this.stateDir, "files.tmp");
    rmSync(draft, { recursive: true, force: true });
    for (const path of paths) {
      Deno.copyFileSync(join(root, path), withFolder(join(draft, path)));
      using copy = Deno.openSync(join(draft, path));
      copy.syncDataSync();
    }
    rmSync(target, { recursive: true, force: true });
    this.#keepMasked(draft, paths, join(this.stateDir, MASKED_DIR, filesPath(id, id)));
    Deno.renameSync(draft, withFolder(target));
    this.#bytes = total;
  }

  /** Later tasks get the files as they are. Whatever leaves the state folder takes these. */
  #keepMasked(from: string, paths: string[], to: string): void {
    const { secrets, redact } = this.processes;
    rmSync(to, { recursive: true, force: true });
    for (const path of secrets.length > 0 ? paths : []) {
      const bytes = Deno.readFileSync(join(from, path));
      const masked = redactBytes(bytes, redact);
      if (masked === bytes) continue;
      writeFileSync(withFolder(join(to, path)), masked, { flush: true });
    }
  }
}

/** A link anywhere on the way could smuggle out a file from outside the workspace. */
function inspect(root: string, path: string): BigIntStats | string {
  let info: BigIntStats | undefined;
  let current = root;
  for (const part of normalize(path).split("/")) {
    if (info && !info.isDirectory()) return "is missing";
    current = join(current, part);
    info = lstatSync(current, { bigint: true, throwIfNoEntry: false });
    if (!info) return "is missing";
    if (info.isSymbolicLink()) return "is, or lies behind, a symbolic link";
  }
  if (!info?.isFile()) return "is not a regular file";
  return info.nlink > 1 ? "has more than one hard link" : info;
}

async function schemaProblems(what: string, file: string, schema: string): Promise<string[]> {
  const text = new TextDecoder().decode(await Deno.readFile(file));
  try {
    return await typeProblems(what, { schema }, JSON.parse(text));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return [`${what} is not JSON: ${messageOf(error)}`];
  }
}

function bytesUnder(path: string): number {
  const info = lstatSync(path, { throwIfNoEntry: false });
  if (!info?.isDirectory()) return info?.size ?? 0;
  return entriesUnder(path).reduce((sum, [, it]) => sum + (it.isDirectory ? 0 : it.size), 0);
}
