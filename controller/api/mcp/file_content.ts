// A file as the content of a tool's result, a piece at a time so that it fits a model's context.

import { Buffer, isUtf8 } from "node:buffer";
// @ts-types="@modelcontextprotocol/sdk/types"
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";

const PIECE_BYTES = 64 * 1024;

/** Text comes exactly as it is, and anything else as base64. */
export async function fileContent(
  response: Response,
  offset: number,
): Promise<CallToolResult["content"]> {
  const read = await slice(response, offset, offset + PIECE_BYTES + 1);
  let end = Math.min(read.length, PIECE_BYTES);
  // Do not end inside a character.
  while (end > PIECE_BYTES - 3 && (read[end] & 0xc0) === 0x80) end--;
  const piece = read.subarray(0, end);
  const resource = {
    uri: `crucible:file?offset=${offset}`,
    mimeType: "application/octet-stream",
    blob: piece.toString("base64"),
  };
  const more = `more: call again with offset ${offset + end}`;
  return [
    isUtf8(piece) ? { type: "text", text: piece.toString() } : { type: "resource", resource },
    ...read.length > end ? [{ type: "text" as const, text: more }] : [],
  ];
}

async function slice({ body }: Response, from: number, to: number): Promise<Buffer> {
  const parts: Uint8Array[] = [];
  let at = 0;
  for await (const chunk of body ?? []) {
    if (at + chunk.length > from) parts.push(chunk.subarray(Math.max(0, from - at), to - at));
    if ((at += chunk.length) >= to) break;
  }
  return Buffer.concat(parts);
}
