// The value of a `file` parameter: a path, a `data:` URL, or the JSON that commands are given.

import { Buffer } from "node:buffer";
import { messageOf, UserError } from "../../dsl/errors.ts";
import { fieldOf, tryParseJson } from "../../dsl/json.ts";
import type { FileFacts } from "../../dsl/workflow/params/bind.ts";
import { sha256 } from "../base/text/digest.ts";
import { guessMediaType } from "../base/text/media_type.ts";

export interface ParamFile extends FileFacts {
  bytes: Uint8Array;
}

const DATA_URL = /^data:([\w.+-]+\/[\w.+-]+)?(?:;[\w-]+=[\w-]+)*;base64,([\w+/=-]*)$/;

/** `inlineOnly` is for a value that comes from someone who may not read this machine's files. */
export function readParamFile(
  name: string,
  value: string,
  maxBytes: number,
  inlineOnly = false,
): ParamFile {
  const fail = (problem: string) => new UserError(`the parameter "${name}" ${problem}`);
  const tooLarge = (size: number) => fail(`has ${size} bytes, over its max_bytes of ${maxBytes}`);
  const [, type, base64] = DATA_URL.exec(value) ?? [];
  if (base64 === undefined && inlineOnly) {
    throw fail("is a file; send it as data:TYPE;base64,CONTENT");
  }
  const described = value.startsWith("{") ? tryParseJson(value) : undefined;
  const path = String(fieldOf(described, "path") ?? value);
  let bytes;
  try {
    const info = base64 === undefined ? Deno.statSync(path) : undefined;
    if (info && !info.isFile) throw new Error("it is not a regular file");
    if (info && info.size > maxBytes) throw tooLarge(info.size);
    bytes = info ? Deno.readFileSync(path) : Buffer.from(base64, "base64");
  } catch (error) {
    if (error instanceof UserError) throw error;
    const why = error instanceof Deno.errors.NotFound ? "there is no such file" : messageOf(error);
    throw fail(`names ${path.slice(0, 200)}, but ${why.slice(0, 200)}`);
  }
  if (bytes.length > maxBytes) throw tooLarge(bytes.length);
  const digest = `sha256:${sha256(bytes)}`;
  if (digest !== (fieldOf(described, "digest") ?? digest)) {
    throw fail(`names ${path}, which does not have the digest that it gives`);
  }
  const given = fieldOf(described, "media_type") ?? type;
  const media_type = typeof given === "string" ? given : guessMediaType(base64 ? "" : path, bytes);
  return { size: bytes.length, digest, media_type, bytes };
}
