// The files of a pack, as the compiler may read them.

import { dirname, join } from "node:path";
import { messageOf, UserError } from "../../dsl/errors.ts";
import type { Workflow } from "../../dsl/plan/types.ts";
import { didYouMean } from "../../dsl/suggest.ts";
import {
  type CompileOptions,
  compileWorkflow,
  type WorkflowSource,
} from "../../dsl/workflow/compile.ts";
import { canonical, decodeText } from "../../dsl/workflow/pack_files.ts";

const MIB = 1024 * 1024;
const MAX_SOURCE_MIB = 4;

/** Reads plain files inside `packDir`. Links are refused: they could embed any file of the host. */
export function packReader(packDir: string): (packPath: string) => Uint8Array {
  return (packPath) => {
    const refuse = (reason: string) =>
      new UserError(`cannot read ${JSON.stringify(packPath)}: ${reason}`);
    let path = packDir;
    let info: Deno.FileInfo | undefined;
    for (const part of canonical(packPath).split("/")) {
      if (info && !info.isDirectory) throw refuse(`${path} is not a folder`);
      info = statOrRefuse(path, part, refuse);
      if (info.isSymlink) throw refuse(`${part} is a symlink; put a copy in the pack`);
      path = join(path, part);
    }
    if (!info?.isFile) throw refuse("it is not a regular file");
    if ((info.nlink ?? 1) > 1) throw refuse("it has several hard links; put a copy in the pack");
    return readBounded(path, MAX_SOURCE_MIB);
  };
}

function statOrRefuse(
  folder: string,
  name: string,
  refuse: (reason: string) => Error,
): Deno.FileInfo {
  try {
    return Deno.lstatSync(join(folder, name));
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw refuse(messageOf(error));
    const siblings = Array.from(Deno.readDirSync(folder), (entry) => entry.name);
    throw refuse(`there is no ${name} in ${folder}${didYouMean(name, siblings)}`);
  }
}

/** A text file that the user named, which may be a link or a pipe. */
export function readText(path: string, limitMib: number): string {
  return decodeText(readBounded(path, limitMib), path);
}

export function readSource(path: string): WorkflowSource {
  return { file: path, text: readText(path, MAX_SOURCE_MIB) };
}

function readBounded(path: string, limitMib: number): Uint8Array {
  try {
    const { size, isCharDevice } = Deno.statSync(path);
    if (size > limitMib * MIB) {
      throw new Error(`it is ${size} bytes, over the limit of ${limitMib} MiB`);
    }
    if (isCharDevice) throw new Error("it is a device");
    return Deno.readFileSync(path);
  } catch (error) {
    const reason = error instanceof Deno.errors.NotFound ? "no such file" : messageOf(error);
    throw new UserError(`cannot read ${path}: ${reason.replace(/ \(os error.*/s, "")}`);
  }
}

/** Compiles a source file. Pack paths start at `packDir`, by default the source's own folder. */
export async function compileFile(
  path: string,
  { packDir = dirname(path), ...options }: { packDir?: string } & Omit<CompileOptions, "readFile"> =
    {},
): Promise<Workflow> {
  return await compileWorkflow(readSource(path), { ...options, readFile: packReader(packDir) });
}
