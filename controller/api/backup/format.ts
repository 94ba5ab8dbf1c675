// A backup is gzipped JSON lines: a header, then for each table a line that names it and one array
// of Postgres text values for each row, and last the SHA-256 of all that came before.

import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { VERSION } from "../../../engine/base/version.ts";

export const FORMAT = 1;

export interface Header {
  crucible_backup: number;
  crucible_version: string;
  created_at: string;
  migrations: string[];
  sequences: { name: string; value: string | null }[];
}

export interface Section {
  table: string;
  columns: string[];
}

export interface Contents {
  header: Header;
  rows: number;
}

/** Turns batches of lines into text, and ends it with their digest. */
export async function* sealed(batches: AsyncIterable<string[]>): AsyncGenerator<string> {
  const hash = createHash("sha256");
  for await (const lines of batches) {
    const text = `${lines.join("\n")}\n`;
    hash.update(text);
    yield text;
  }
  yield `${JSON.stringify({ sha256: hash.digest("hex") })}\n`;
}

/** The header's line and those after it, without the digest. Throws at the end if that is wrong. */
export async function* verifiedLines(path: string): AsyncGenerator<string> {
  const hash = createHash("sha256");
  const input = pipeline(createReadStream(path), createGunzip(), () => {}).setEncoding("utf8");
  let last: string | undefined;
  try {
    for await (const line of split(input)) {
      if (last !== undefined) {
        hash.update(`${last}\n`);
        yield last;
      }
      last = line;
    }
  } catch (error) {
    throw damaged(path, messageOf(error));
  }
  if (last !== JSON.stringify({ sha256: hash.digest("hex") })) {
    throw damaged(path, "its checksum is missing or wrong");
  }
}

/** Reads the whole file, and throws unless it is an undamaged backup. */
export async function inspectBackup(path: string): Promise<Contents> {
  if (!(await Deno.stat(path)).isFile) throw damaged(path, "it is not a regular file");
  let first: string | undefined;
  let rows = 0;
  for await (const line of verifiedLines(path)) {
    first ??= line;
    if (isRow(line)) rows++;
  }
  if (!first?.startsWith('{"crucible_backup":')) throw damaged(path, "it has no header");
  const header: Header = JSON.parse(first);
  if (header.crucible_backup > FORMAT) throw newer(path, header);
  return { header, rows };
}

export function isRow(line: string): boolean {
  return line.startsWith("[");
}

export function newer(path: string, { crucible_version }: Header): UserError {
  return new UserError(
    `${path} was written by a newer Crucible (${crucible_version}), and this is ${VERSION}. ` +
      "Upgrade to restore it.",
  );
}

function damaged(path: string, cause: string): UserError {
  return new UserError(`${path} is damaged, or is not a Crucible backup: ${cause}`);
}

/** Not node:readline, which also breaks at the Unicode line separators that a value may hold. */
async function* split(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let rest = "";
  for await (const chunk of chunks) {
    const lines = chunk.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    yield* lines;
  }
  if (rest) yield rest;
}
