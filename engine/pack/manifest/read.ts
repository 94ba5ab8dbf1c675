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
    return await Deno.readTextFile(path);
  } catch (error) {
    throw new UserError(
      error instanceof Deno.errors.NotFound
        ? `there is no manifest at ${path}; name one with --manifest, or write one with \`crucible init\``
        : `cannot read the manifest ${path}: ${messageOf(error)}`,
    );
  }
}
