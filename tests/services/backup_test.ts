import assert from "node:assert/strict";
import { dump } from "../../controller/api/backup/dump.ts";
import { restore } from "../../controller/api/backup/restore.ts";
import { migrate } from "../../controller/base/store/migrate.ts";
import { connectDatabase } from "../../controller/base/store/open.ts";
import { roundTrip } from "../controller/api/backup/cases.ts";
import { dataFolder } from "../support/controller.ts";
import { scratch } from "../support/mod.ts";
import { query, startPostgres } from "./support/postgres.ts";

Deno.test("backups work with a Postgres server", async (t) => {
  await using postgres = await startPostgres();
  await query(postgres.url, "create role plain login");
  const serverUrl = async () => {
    const url = await postgres.createDatabase();
    await query(url, `alter database ${new URL(url).pathname.slice(1)} owner to plain`);
    return url.replace("postgres@", "plain@");
  };

  for (const direction of ["to", "from"]) {
    await t.step(`an embedded database moves ${direction} one, without a superuser`, async (t) => {
      await using folder = await dataFolder();
      await using embedded = await connectDatabase({ dataDir: folder.dir });
      await using server = await connectDatabase({ databaseUrl: await serverUrl() });
      await roundTrip(t, ...direction === "to" ? [embedded, server] : [server, embedded]);
    });
  }

  await t.step("what is written during a backup is in all of its tables or in none", async () => {
    const [from, to] = [await serverUrl(), await serverUrl()];
    const migrations = { pair: "create table a (n integer); create table z (n integer)" };
    await using folder = scratch();
    await using db = await connectDatabase({ databaseUrl: from });
    await migrate(db, migrations);
    const rows = db.rows.bind(db);
    db.rows = async (statement) => {
      await query(from, "insert into a values (1); insert into z values (1)");
      return await rows(statement);
    };
    await dump(db, folder.path("backup.gz"));
    await restore(folder.path("backup.gz"), () => connectDatabase({ databaseUrl: to }), migrations);
    const counts = "select (select count(*)::int from a) as a, (select count(*)::int from z) as z";
    const [[saved], [live]] = [await query(to, counts), await query(from, counts)];
    assert.equal(saved.a, saved.z);
    assert.ok(saved.a > 0 && saved.a < live.a);
  });
});
