import type { Controller, Log } from "../../../base/context.ts";
import { ApiError } from "../../../base/errors.ts";
import type { StoreName } from "../types.ts";
import { DatabaseStore } from "./database.ts";
import { KEY_VARIABLE, keyFile } from "./keys.ts";
import type { SecretStore } from "./types.ts";
import { VaultStore } from "./vault.ts";

export interface Stores {
  /** Takes new values. One written to the other stays readable there until it is rotated. */
  current: StoreName;
  named(name: StoreName): SecretStore;
}

const opened = new WeakMap<Controller["config"], Stores>();

/** At start: refuses wrong settings, and moves values to a new key. It does not contact Vault. */
export async function openStores(store: Pick<Controller, "config" | "db">, log: Log) {
  secretStores(store);
  const keys = await new DatabaseStore(store.db, store.config).reseal();
  if (keys.length === 0) return;
  const fix = `put it back in ${keyFile(store.config)}, or set ${KEY_VARIABLE}`;
  log("warn", `some secrets cannot be read without the key that encrypted them; ${fix}`, { keys });
}

/** Throws if their settings are wrong. It contacts nothing. */
export function secretStores({ config, db }: Pick<Controller, "config" | "db">): Stores {
  return opened.getOrInsertComputed(config, () => {
    const database = new DatabaseStore(db, config);
    const vault = config.env.VAULT_ADDR?.trim() ? new VaultStore(config.env) : undefined;
    return {
      current: vault ? "vault" : "database",
      named(name) {
        const store = name === "vault" ? vault : database;
        if (store) return store;
        throw new ApiError(503, "the secret is kept in Vault, and VAULT_ADDR is not set");
      },
    };
  });
}
