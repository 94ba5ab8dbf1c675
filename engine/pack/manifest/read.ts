import { isUtf8 } from "node:buffer";
import { messageOf, UserError } from "../../../dsl/errors.ts";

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
