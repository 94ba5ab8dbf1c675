// The empty database that a build ships. Making it takes seconds, so a checkout keeps it.

import { copyFileSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../controller/base/data_folder.ts";
import { emptyCluster, SEED_FILE } from "../controller/base/store/embedded.ts";
import config from "../deno.json" with { type: "json" };

const CACHE = join(import.meta.dirname!, "../.cache");

export async function writeDatabaseSeed(assetsDir: string): Promise<void> {
  const version = config.imports["@electric-sql/pglite"].split("@").at(-1);
  const cached = join(CACHE, `pglite-${version}-${SEED_FILE}`);
  if (!existsSync(cached)) {
    mkdirSync(CACHE, { recursive: true });
    Deno.writeTextFileSync(join(CACHE, ".gitignore"), "*\n");
    writeWhole(cached, await emptyCluster());
    Deno.chmodSync(cached, 0o644);
  }
  copyFileSync(cached, join(assetsDir, SEED_FILE));
}
