// A refresh uses up a subscription's old token, so the login that a turn ends with must come back.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isObject, tryParseJson } from "../../../../../dsl/json.ts";
import { entryAt } from "../../../workspace/files.ts";

/** Their folder in the bundle. */
export const LOGINS = "logins";
const LARGEST_LOGIN = 1024 * 1024;

export interface SentLogin {
  path: string;
  /** Its name in `LOGINS`, and what it held when the turn began. */
  name: string;
  text: string;
}

/** Leaves the user's login alone if it has changed meanwhile, or if what came back is none. */
export function takeBackLogin({ path, name, text }: SentLogin, dir: string): void {
  const entry = entryAt(join(dir, name));
  if (!entry?.isFile() || entry.size > LARGEST_LOGIN || !entryAt(path)) return;
  const now = readFileSync(join(dir, name), "utf8");
  const login = tryParseJson(now);
  if (now === text || !isObject(login) || Object.keys(login).length === 0) return;
  if (readFileSync(path, "utf8") !== text) return;
  const real = Deno.realPathSync(path);
  Deno.writeTextFileSync(`${real}.crucible`, now, { mode: 0o600 });
  Deno.renameSync(`${real}.crucible`, real);
}
