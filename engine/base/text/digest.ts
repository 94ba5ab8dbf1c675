import { createHash } from "node:crypto";

export function sha256(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}

/** The first half of the SHA-256, which is enough to tell things apart. */
export function shortDigest(data: string | Uint8Array): string {
  return sha256(data).slice(0, 32);
}
