import assert from "node:assert/strict";
import { connectDatabase } from "../../controller/base/store/open.ts";
import { sql } from "../../controller/base/store/sql.ts";
import { storeSuite } from "../controller/base/store_suite.ts";
import { startController } from "../support/controller.ts";
import { crucible, freePort, until } from "../support/mod.ts";
import { privateAuthority } from "./support/certificates.ts";
import { query, startPgBouncer, startPostgres } from "./support/postgres.ts";

Deno.test("the controller keeps its state in a Postgres server", async (t) => {
  await using server = await startPostgres();
  await storeSuite(t, server.url);

  await t.step("behind PgBouncer with its defaults, in transaction mode", async (t) => {
    await using pooler = await startPgBouncer(await server.createDatabase());
    await storeSuite(t, pooler.url);

    await t.step("more queries at once than there are connections are all answered", async () => {
      await using db = await connectDatabase({ databaseUrl: pooler.url });
      const numbers = Array.from({ length: 500 }, (_, n) => n);
      const ask = async (n) => (await db.row(sql`select ${n}::integer as n`)).n;
      const answers = numbers.map((n) => n % 5 ? ask(n) : db.transaction(() => ask(n)));
      let answered;
      Promise.all(answers).then((all) => answered = all);
      assert.deepEqual(await until(() => answered), numbers);
    });
  });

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

Deno.test("a database on another host is reached only by TLS with a trusted certificate, unless told otherwise", async () => {
  await using authority = await privateAuthority(["127.0.0.2"]);
  await using secure = await startPostgres({ host: "127.0.0.2,127.0.0.3", tls: authority });
  await using plain = await startPostgres({ host: "127.0.0.2" });
  // It connects, and then finds no tables.
  const reached = /nothing to back up/;
  const connect = async (DATABASE_URL, env) =>
    (await crucible(["serve", "backup", authority.path("out")], { env: { DATABASE_URL, ...env } }))
      .stderr;
  const system = { SSL_CERT_FILE: authority.file };

  assert.match(await connect(plain.url), /does not support SSL.*sslmode=disable/);
  assert.match(await connect(`${plain.url}?sslmode=disable`), reached);
  assert.match(await connect(plain.url, { PGSSLMODE: "prefer" }), reached);
  assert.match(await connect(secure.url), /certificate.*sslrootcert=FILE/);
  assert.match(await connect(`${secure.url}?sslrootcert=${authority.file}`), reached);
  assert.match(await connect(secure.url, system), reached);
  assert.match(await connect(secure.url.replace("0.2:", "0.3:"), system), /cannot open.*cert/);
});
