// Databases that earlier versions wrote; see tests/support/record_database.ts.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { restoreBackup } from "../../../controller/api/backup/mod.ts";
import { readConfig } from "../../../controller/base/config.ts";
import { sql } from "../../../controller/base/store/sql.ts";
import { dataFolder } from "../../support/controller.ts";
import { ROOT } from "../../support/mod.ts";
import { startInProcess } from "../access/teams/support.ts";

const FIXTURES = join(ROOT, "tests/fixtures/database");

for (const file of readdirSync(FIXTURES).filter((name) => name.endsWith(".gz"))) {
  Deno.test(`the database ${file} answers as it did, and its runs can be rerun`, async () => {
    const recorded = join(FIXTURES, file.replace(/gz$/, "json"));
    const { token, replies } = JSON.parse(Deno.readTextFileSync(recorded));
    await using folder = await dataFolder();
    const dataDir = folder.dir;
    await restoreBackup(readConfig({}, { dataDir }), join(FIXTURES, file));
    await using server = await startInProcess(
      { CONTROLLER_EVIDENCE_RETENTION_DAYS: "0", CONTROLLER_MAX_CONCURRENT_RUNS: "1" },
      { dataDir },
    );
    await server.db.rows(sql`update api_keys set expires_at = now() + interval '1 day'`);
    const ada = server.as(token);
    for (const [path, reply] of Object.entries(replies)) {
      assert.partialDeepStrictEqual(await ada.get(path), reply, path);
    }
    assert.equal((await ada.get("/schedules")).items.length, 1);
    const { items: [run, ...others] } = await ada.get("/runs");
    assert.deepEqual(others, []);

    const rerun = await ada.ended(await ada.post(`/runs/${run.id}/rerun`, { from: ["b"] }));
    assert.equal(rerun.status, "finished", rerun.reason);
    assert.deepEqual(server.errors, []);
  });
}
