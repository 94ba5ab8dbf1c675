import { createHash } from "node:crypto";

/** 32 hex digits of SHA-256. */
export function digestOf(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex").slice(0, 32);
}
