// How the controller proves itself to Vault.

import { messageOf, UserError } from "../../../../dsl/errors.ts";
import type { Env } from "../../../../engine/base/env.ts";
import { oneOf, setting } from "../../../base/config.ts";

export interface VaultLogin {
  /** Under `/v1`. */
  path: string;
  /** Files are read at each login, because whoever supplies them replaces them. */
  body(): Record<string, string>;
}

export function vaultLogin(env: Env): VaultLogin {
  const usual = env.VAULT_JWT_ROLE ? "jwt" : "approle";
  const method = setting(env, "VAULT_AUTH", usual, oneOf(["approle", "jwt"]));
  const needed = (...names: string[]) => {
    const name = names.find((name) => env[name]?.trim());
    if (!name) throw new UserError(`Vault's ${method} login needs ${names.join(" or ")}`);
    return () => name.endsWith("_FILE") ? readFile(name, env[name]) : env[name].trim();
  };
  const fields = method === "jwt"
    ? { role: needed("VAULT_JWT_ROLE"), jwt: needed("VAULT_JWT_TOKEN_FILE") }
    : {
      role_id: needed("VAULT_ROLE_ID"),
      secret_id: needed("VAULT_SECRET_ID", "VAULT_SECRET_ID_FILE"),
    };
  return {
    path: `auth/${setting(env, "VAULT_AUTH_MOUNT", method, String)}/login`,
    body: () => Object.fromEntries(Object.entries(fields).map(([name, read]) => [name, read()])),
  };
}

function readFile(variable: string, path: string): string {
  try {
    return Deno.readTextFileSync(path).trim();
  } catch (error) {
    throw new UserError(`cannot read ${variable}: ${messageOf(error)}`);
  }
}
