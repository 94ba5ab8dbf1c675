// Reading what others send: bounded, and with no path that leaves the archive.

import { entries, type ReadEntry, type TarInput } from "tar";
import { UserError } from "../../dsl/errors.ts";
import { ApiError, tooLarge } from "./errors.ts";

const MAX_ENTRIES = 20_000;
const MAX_PATH_LENGTH = 600;

/** The same bytes, until they pass the limit. */
export function limited(
  stream: ReadableStream<Uint8Array>,
  limit: number,
  what: string,
): ReadableStream<Uint8Array> {
  let size = 0;
  return stream.pipeThrough(
    new TransformStream({
      transform(chunk, controller) {
        if ((size += chunk.length) > limit) throw tooLarge(what, limit);
        controller.enqueue(chunk);
      },
    }),
  );
}

/** Each entry of a tar, with its path free of `./`. `limit` bounds their sizes together. */
export async function* checkedEntries(
  input: TarInput,
  limit: number,
): AsyncGenerator<{ path: string; entry: ReadEntry }> {
  let [count, size] = [0, 0];
  try {
    for await (const entry of entries(input, { strict: true, maxDecompressionRatio: Infinity })) {
      const parts = entry.path.split("/").filter((part) => part !== "" && part !== ".");
      if (entry.path.startsWith("/") || parts.includes("..")) {
        throw new UserError(`the archive's entry ${JSON.stringify(entry.path)} lies outside it`);
      }
      if (entry.path.length > MAX_PATH_LENGTH) {
        throw new UserError(`the archive has a path over ${MAX_PATH_LENGTH} characters`);
      }
      if (++count > MAX_ENTRIES) {
        throw new ApiError(413, `the archive has over ${MAX_ENTRIES} entries`);
      }
      if ((size += entry.size) > limit) throw tooLarge("the unpacked archive", limit);
      yield { path: parts.join("/"), entry };
    }
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError("it is not a gzipped tar archive, or is cut short", { cause: error });
  }
}
