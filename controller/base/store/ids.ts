import { sha256 as hexDigest } from "../../../engine/base/text/digest.ts";

let lastMs = 0;

/** A version 7 UUID. Those of one process sort in the order they were made. */
export function newId(): string {
  lastMs = Math.max(Date.now(), lastMs + 1);
  const time = lastMs.toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${crypto.randomUUID().slice(15)}`;
}

export function sha256(data: string | Uint8Array): string {
  return `sha256:${hexDigest(data)}`;
}
