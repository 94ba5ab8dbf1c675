// Which controller to talk to, and as whom: flags, then the environment, then the user's file.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";

export const DEFAULT_URL = "http://127.0.0.1:8870";

export interface Settings {
  /** Without a closing slash. */
  url: string;
  token?: string;
  /** A team's slug. */
  actAs?: string;
}

export async function readSettings(
  flags: { url?: string; apiToken?: string; actAs?: string },
  env: Record<string, string>,
): Promise<Settings> {
  const url = flags.url || env.CONTROLLER_URL;
  const token = flags.apiToken || env.CONTROLLER_API_TOKEN;
  const saved = url && token ? {} : await readSaved(env);
  return {
    url: checkedUrl(url || saved.url || DEFAULT_URL),
    token: checkedToken((token || saved.api_token)?.trim()),
    actAs: flags.actAs,
  };
}

async function readSaved(
  env: Record<string, string>,
): Promise<{ url?: string; api_token?: string }> {
  const folder = env.XDG_CONFIG_HOME || join(env.HOME ?? homedir(), ".config");
  const path = join(folder, "crux/config.toml");
  if (!existsSync(path)) return {};
  return (await import("./config_file.ts")).parseConfig(path, await Deno.readTextFile(path));
}

function checkedUrl(text: string): string {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol)) return url.origin + url.pathname.replace(/\/+$/, "");
  throw new UserError(`"${text}" is not a controller's URL; write it like ${DEFAULT_URL}`);
}

function checkedToken(token?: string): string | undefined {
  if (!token || /^[ -~]+$/.test(token)) return token || undefined;
  throw new UserError("the API token holds a line break or a character that no token has");
}
