import assert from "node:assert/strict";
import { storeSuite } from "../controller/base/store_suite.ts";
import { startController } from "../support/controller.ts";
import { freePort } from "../support/mod.ts";
import { query, startPostgres } from "./support/postgres.ts";

Deno.test("the controller keeps its state in a Postgres server", async (t) => {
  await using server = await startPostgres();
  await storeSuite(t, server.url);

  await t.step("a database from a newer version is refused, and left as it was", async () => {
    const DATABASE_URL = await server.createDatabase();
    await query(DATABASE_URL, "create table migrations (name text, crucible_version text)");
    await query(DATABASE_URL, "insert into migrations values ('999_future', '9.0.0')");
    await assert.rejects(startController({ env: { DATABASE_URL } }), /newer Crucible \(9\.0\.0/);
    const tables = await query(
      DATABASE_URL,
      "select tablename from pg_tables where schemaname = 'public'",
    );
    assert.deepEqual(tables, [{ tablename: "migrations" }]);
  });

  await t.step("a server that is away is named, without the password", async () => {
    const DATABASE_URL = `postgres://me:hunter2@127.0.0.1:${freePort()}/db`;
    await assert.rejects(
      startController({ env: { DATABASE_URL } }),
      ({ message }) => /cannot open the database at 127/.test(message) && !/hunter2/.test(message),
    );
  });
});
