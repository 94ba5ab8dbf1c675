// Backups and data folders that earlier versions wrote; see tests/support/record_database.ts.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { extract } from "tar";
import { restoreBackup } from "../../../controller/api/backup/mod.ts";
import { readConfig } from "../../../controller/base/config.ts";
import { sql } from "../../../controller/base/store/sql.ts";
import { dataFolder, seedDataDir } from "../../support/controller.ts";
import { ROOT } from "../../support/mod.ts";
import { startInProcess } from "../access/teams/support.ts";

const FIXTURES = join(ROOT, "tests/fixtures/database");

const OPEN = {
  async ".gz"(file, folder, { secretsKey }) {
    await seedDataDir(folder.dir);
    await restoreBackup(readConfig({}, { dataDir: folder.dir }), file);
    if (secretsKey) folder.write({ "secrets.key": secretsKey });
  },
  async ".tar.br"(file, folder) {
    folder.write({ "folder.tar": brotliDecompressSync(Deno.readFileSync(file)) });
    await extract({ file: folder.path("folder.tar"), cwd: folder.dir, preserveOwner: false });
  },
};

for (const file of readdirSync(FIXTURES)) {
  const [, name, kind] = /^(.*)(\.gz|\.tar\.br)$/.exec(file) ?? [];
  if (!kind) continue;
  Deno.test(`the database ${file} answers as it did, and its runs can be rerun`, async () => {
    const recorded = JSON.parse(Deno.readTextFileSync(join(FIXTURES, `${name}.json`)));
    await using folder = await dataFolder({ embedded: false });
    await OPEN[kind](join(FIXTURES, file), folder, recorded);
    await using server = await startInProcess(
      { CONTROLLER_EVIDENCE_RETENTION_DAYS: "0", CONTROLLER_MAX_CONCURRENT_RUNS: "1" },
      { dataDir: folder.dir },
    );
    await server.db.rows(sql`update api_keys set expires_at = now() + interval '1 day'`);
    const ada = server.as(recorded.token);
    for (const [path, reply] of Object.entries(recorded.replies)) {
      assert.partialDeepStrictEqual(await ada.get(path), reply, path);
    }
    assert.equal((await ada.get("/schedules")).items.length, 1);
    const { items: [run, ...others] } = await ada.get("/runs");
    assert.deepEqual(others, []);

    // Where the pack has a secret, its task b passes only with the stored value.
    const rerun = await ada.ended(await ada.post(`/runs/${run.id}/rerun`, { from: ["b"] }));
    assert.equal(rerun.status, "finished", rerun.reason);
    assert.deepEqual(server.errors, []);
  });
}
