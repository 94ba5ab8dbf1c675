import { UserError } from "../errors.ts";
import { quote } from "../plan/rule_error.ts";
import { pathProblem } from "../plan/rules/forms.ts";
import type { Site } from "../starlark/mod.ts";

const LIBRARY = /^@[a-z][a-z0-9_-]{0,63}\/\//;
const KIB = 1024;
const MAX_FILE_KIB = 256;
const MAX_TOTAL_MIB = 4;

function noPack(path: string): never {
  throw new UserError(`cannot read ${quote(path)}: this source is not compiled from a pack`);
}

/** The text of a pack's files, the same whichever system saved them. */
export class PackFiles {
  readonly #embedded = new Map<string, string>();
  #embeddedBytes = 0;

  constructor(private readonly read: (packPath: string) => Uint8Array = noPack) {}

  /** A file for `load`. The interpreter limits the size of sources. */
  module(path: string, site: Site): { file: string; text: string } {
    const file = resolved(path, site);
    return { file, text: decodeText(this.read(file), file) };
  }

  /** A file whose text becomes part of the plan. */
  embed(path: string, site: Site): string {
    const file = resolved(path, site);
    const known = this.#embedded.get(file);
    if (known !== undefined) return known;
    const bytes = this.read(file);
    if (bytes.length > MAX_FILE_KIB * KIB) {
      const limit = `the limit for an embedded file is ${MAX_FILE_KIB} KiB`;
      throw new UserError(`${quote(file)} is too large: ${bytes.length} bytes, and ${limit}`);
    }
    this.#embeddedBytes += bytes.length;
    if (this.#embeddedBytes > MAX_TOTAL_MIB * KIB * KIB) {
      throw new UserError(
        `with ${quote(file)}, embedded files pass the limit of ${MAX_TOTAL_MIB} MiB`,
      );
    }
    const text = decodeText(bytes, file).replaceAll("\r\n", "\n");
    this.#embedded.set(file, text);
    return text;
  }
}

/** The library of `@name//path`, and the rest. */
export function splitLibrary(path: string): [library: string | undefined, inner: string] {
  const [prefix = ""] = LIBRARY.exec(path) ?? [];
  return [prefix.slice(1, -2) || undefined, path.slice(prefix.length)];
}

/** A plain path that is written in a library starts at that library's root. */
function resolved(path: string, site: Site): string {
  const [named, inner] = splitLibrary(path);
  const library = named ?? splitLibrary(site.source.file)[0];
  return (library ? `@${library}//` : "") + canonical(inner);
}

/** Refuses a path that could leave the pack, and gives one spelling of any other. */
export function canonical(path: string): string {
  const problem = pathProblem(path);
  if (problem) throw new UserError(`the path ${quote(path)} ${problem}; give one inside the pack`);
  return path.split("/").filter((part) => part !== "" && part !== ".").join("/");
}

export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new UserError(`${quote(file)} is not UTF-8 text; save it as UTF-8`);
  }
}
