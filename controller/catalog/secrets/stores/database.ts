// The built-in store: AES-256-GCM in the controller's own database.

import { Buffer } from "node:buffer";
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import type { Config } from "../../../base/config.ts";
import { ApiError } from "../../../base/errors.ts";
import type { Database } from "../../../base/store/database.ts";
import { sql, values } from "../../../base/store/sql.ts";
import { createKey, type Key, KEY_VARIABLE, keyFile, readKeys } from "./keys.ts";
import type { SecretStore } from "./types.ts";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export class DatabaseStore implements SecretStore {
  constructor(
    private readonly db: Database,
    private readonly config: Pick<Config, "env" | "dataDir">,
  ) {
    readKeys(config);
  }

  async write(location: string, value: string): Promise<void> {
    const key = await this.#currentKey();
    const row = { location, key_id: key.id, sealed: seal(key, location, value) };
    await this.db.rows(sql`
      insert into secret_values ${values(row)}
      on conflict (location) do update set key_id = excluded.key_id, sealed = excluded.sealed`);
  }

  async read(location: string): Promise<string | undefined> {
    const row = await this.db.row<{ key_id: string; sealed: Uint8Array }>(
      sql`select key_id, sealed from secret_values where location = ${location}`,
    );
    if (!row) return;
    const key = readKeys(this.config).find(({ id }) => id === row.key_id);
    if (!key) throw this.#keyMissing(row.key_id);
    const value = unseal(key, location, row.sealed);
    if (value !== undefined) return value;
    throw new ApiError(503, `the stored value of ${location} is damaged; rotate the secret`);
  }

  async remove(location: string): Promise<void> {
    await this.db.rows(sql`delete from secret_values where location = ${location}`);
  }

  /** Puts every value under the first key. Gives the ids of the keys that it lacked. */
  async reseal(): Promise<string[]> {
    const [current, ...earlier] = readKeys(this.config);
    const rows = await this.db.rows<{ location: string; key_id: string; sealed: Uint8Array }>(
      sql`select * from secret_values where key_id is distinct from ${current?.id}`,
    );
    const lacking = new Set<string>();
    for (const { location, key_id, sealed } of rows) {
      const key = earlier.find(({ id }) => id === key_id);
      if (!key) lacking.add(key_id);
      const value = key && unseal(key, location, sealed);
      if (value === undefined) continue;
      // Another controller may have rotated it meanwhile.
      await this.db.rows(sql`
        update secret_values set key_id = ${current.id}, sealed = ${seal(current, location, value)}
        where location = ${location} and sealed = ${sealed}`);
    }
    return [...lacking];
  }

  /** A new key beside values that need another would hide that the old one was left behind. */
  async #currentKey(): Promise<Key> {
    const used = await this.db.row<{ key_id: string }>(
      sql`select key_id from secret_values limit 1`,
    );
    const [key] = readKeys(this.config);
    if (!key && used) throw this.#keyMissing(used.key_id);
    return key ?? createKey(this.config);
  }

  #keyMissing(id: string): ApiError {
    return new ApiError(
      503,
      `this controller lacks the key ${id}, which encrypted its secrets; ` +
        `put it back in ${keyFile(this.config)}, or set ${KEY_VARIABLE}`,
    );
  }
}

/** The location is authenticated, so a value copied into another row does not open. */
function seal(key: Key, location: string, value: string): Uint8Array {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key.bytes, nonce).setAAD(Buffer.from(location));
  return Buffer.concat([nonce, cipher.update(value, "utf8"), cipher.final(), cipher.getAuthTag()]);
}

function unseal(key: Key, location: string, sealed: Uint8Array): string | undefined {
  try {
    const decipher = createDecipheriv(CIPHER, key.bytes, sealed.subarray(0, NONCE_BYTES))
      .setAAD(Buffer.from(location)).setAuthTag(sealed.subarray(-TAG_BYTES));
    const text = decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES));
    return Buffer.concat([text, decipher.final()]).toString("utf8");
  } catch {
    return undefined;
  }
}
