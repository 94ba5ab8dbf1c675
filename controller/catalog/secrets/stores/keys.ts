// The keys of the built-in store, which are kept outside the database and its backups.

import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { textIfAny } from "../../../../engine/base/files.ts";
import { type Config, list } from "../../../base/config.ts";
import { writeWhole } from "../../../base/data_folder.ts";
import { sha256 } from "../../../base/store/ids.ts";

export interface Key {
  /** Tells keys apart, and says nothing of them. */
  id: string;
  bytes: Buffer;
}

type KeySettings = Pick<Config, "env" | "dataDir">;

export const KEY_VARIABLE = "CONTROLLER_SECRETS_KEY";
const KEY_BYTES = 32;

export function keyFile({ dataDir }: KeySettings): string {
  return join(dataDir, "secrets.key");
}

/** The first one encrypts. The others only read what was written before it came. */
export function readKeys(config: KeySettings): Key[] {
  const given = config.env[KEY_VARIABLE]?.trim();
  if (given) return parseKeys(given, KEY_VARIABLE);
  return parseKeys(textIfAny(keyFile(config)), keyFile(config));
}

export function createKey(config: KeySettings): Key {
  const path = keyFile(config);
  const text = `${randomBytes(KEY_BYTES).toString("base64")}\n`;
  writeWhole(path, text);
  return parseKeys(text, path)[0];
}

function parseKeys(text: string, source: string): Key[] {
  return list(text).map((word) => {
    const bytes = Buffer.from(word, "base64");
    if (bytes.length === KEY_BYTES) return { id: sha256(bytes).slice(7, 19), bytes };
    throw new UserError(
      `${source}: a key is ${KEY_BYTES} bytes in base64; make one with: openssl rand -base64 32`,
    );
  });
}
