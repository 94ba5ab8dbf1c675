import { randomBytes } from "node:crypto";
import { sha256 } from "../../base/store/ids.ts";

/** `<prefix>_<id>_<secret>`, and the hash that is stored in its place. */
export function mintToken(prefix: string): { id: string; token: string; hash: string } {
  const id = randomBytes(6).toString("hex");
  const token = `${prefix}_${id}_${randomBytes(32).toString("hex")}`;
  return { id, token, hash: sha256(token) };
}

export function secondsFromNow(seconds: number): string {
  return new Date(Date.now() + seconds * 1000).toISOString();
}
