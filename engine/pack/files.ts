// The files of a pack, as the compiler may read them.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, UserError } from "../../dsl/errors.ts";
import { checkSchemas, parsePlan, type Plan, RuleError } from "../../dsl/plan/mod.ts";
import type { Workflow } from "../../dsl/plan/types.ts";
import { didYouMean } from "../../dsl/suggest.ts";
import {
  type CompileOptions,
  compileWorkflow,
  type WorkflowSource,
} from "../../dsl/workflow/compile.ts";
import { canonical, decodeText, splitLibrary } from "../../dsl/workflow/pack_files.ts";
import { CALLS_LOCK } from "../../dsl/workflow/call_targets.ts";
import type { Manifest } from "./manifest/types.ts";
import { type ParamFile, readParamFile } from "./param_files.ts";

const MIB = 1024 * 1024;
const MAX_SOURCE_MIB = 4;

const MAX_PLAN_MIB = 128;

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

export interface FileOptions
  extends Omit<CompileOptions, "readFile" | "describeFile" | "callsLock"> {
  /** Where pack paths start. By default, the source's own folder. */
  packDir?: string;
  /** The manifest's `[deps]`, which the lock must agree with. */
  deps?: Manifest["deps"];
  /** File parameters must be `data:` URLs. */
  inlineFiles?: boolean;
  /** Gets each file parameter's content. */
  paramFiles?: Map<string, ParamFile>;
}

/** Compiles a source file. */
export async function compileFile(path: string, options: FileOptions = {}): Promise<Workflow> {
  const { packDir = dirname(path) } = options;
  return await compileWorkflow(readSource(path), {
    ...options,
    ...await packAccess(packDir, options),
  });
}

/** How the compiler reaches a pack's files, its libraries and the files that parameters name. */
export async function packAccess(
  packDir: string,
  { deps, inlineFiles, paramFiles }: FileOptions = {},
): Promise<Required<Pick<CompileOptions, "readFile" | "describeFile" | "callsLock">>> {
  const hasLock = existsSync(join(packDir, "crucible.lock"));
  const libraries = hasLock ? await import("./libraries/cache.ts") : undefined;
  const roots = new Map<string | undefined, string>([[undefined, packDir]]);
  const readFile = (path: string) => {
    const [name, inner] = splitLibrary(path);
    if (!roots.has(name)) {
      if (!libraries) {
        throw new UserError(
          `the library "${name}" is not locked; declare [deps.${name}] and run crucible deps lock`,
        );
      }
      roots.set(name, libraries.libraryDir(packDir, name!, deps));
    }
    // The pin does not cover these.
    const skipped = name && inner.split("/").find((part) => libraries!.SKIPPED.includes(part));
    if (skipped) {
      throw new UserError(`cannot read ${path}: a library's ${skipped} is not part of it`);
    }
    return packReader(roots.get(name)!)(inner);
  };
  return {
    readFile,
    callsLock: () =>
      existsSync(join(packDir, CALLS_LOCK))
        ? decodeText(readFile(CALLS_LOCK), CALLS_LOCK)
        : undefined,
    describeFile(name, value, maxBytes) {
      const file = readParamFile(name, value, maxBytes, inlineFiles);
      paramFiles?.set(name, file);
      return { size: file.size, digest: file.digest, media_type: file.media_type };
    },
  };
}

export function readPlanText(path: string): string {
  return readText(path, MAX_PLAN_MIB);
}

/** A compiled plan: TOML if its name says so, and otherwise JSON. */
export async function readPlanFile(path: string, text: string = readPlanText(path)): Promise<Plan> {
  if (/\.star$/i.test(path)) {
    throw new UserError(
      `${path} is a source, not a plan; compile it with \`crucible plan compile-workflow\``,
    );
  }
  try {
    const plan = parsePlan(text, /\.toml$/i.test(path) ? "toml" : "json", path);
    await checkSchemas(plan);
    return plan;
  } catch (error) {
    throw error instanceof RuleError ? new UserError(`${path}: ${error.message}`) : error;
  }
}
