// What must hold for a backup, whichever kind of database it comes from and goes to.

import assert from "node:assert/strict";
import { gunzipSync, gzipSync } from "node:zlib";
import { listTables } from "../../../../controller/api/backup/catalog.ts";
import { dump } from "../../../../controller/api/backup/dump.ts";
import { restore } from "../../../../controller/api/backup/restore.ts";
import { migrate } from "../../../../controller/base/store/migrate.ts";
import { MIGRATIONS } from "../../../../controller/base/store/migrations/mod.ts";
import { raw, sql } from "../../../../controller/base/store/sql.ts";
import { scratch } from "../../../support/mod.ts";

/** What a later migration might bring. */
const THEN = {
  ...MIGRATIONS,
  "900_odd": `
    create table "odd one" (
      id bigint generated always as identity primary key,
      parent bigint references "odd one",
      twin text,
      "from" text,
      loud text generated always as (upper(twin)) stored,
      bytes bytea, tags text[], doc json, tree jsonb, amount double precision, at timestamptz
    );
    create table twins (name text primary key, odd bigint references "odd one");
    alter table "odd one" add foreign key (twin) references twins;
    insert into twins values ('seeded'), ('seeded, then removed');
    create function refuse() returns trigger language plpgsql
      as $$ begin raise 'twins are for ever'; end $$;
    create trigger for_ever before truncate on twins execute function refuse();`,
};
const NOW = { ...THEN, "901_later": "alter table twins add later text default 'migrated'" };

async function fill(db) {
  await migrate(db, THEN);
  await db.rows(
    sql`insert into "odd one" (twin, "from", bytes, tags, doc, tree, amount, at) values (
    'seeded', ${'é\u2028\r\n\t"\\N [😀'}, ${Uint8Array.from({ length: 3e6 }, (_, n) => n)},
    '{a,"b,c",NULL}', '{"z": "\\u0000",  "a": 1}', 'null', 0.1::float8 + 0.2,
    '2031-02-03 04:05:06.789123+00')`,
  );
  await db.script(`
    insert into "odd one" ("from", amount) select '', 'NaN' from generate_series(1, 40);
    delete from "odd one" where id = 41;
    update "odd one" set parent = 40 where id = 1;
    update twins set odd = 1;
    delete from twins where name <> 'seeded';
    create table stranger as select 1 as one`);
}

const odd = (db) => db.rows(raw('select md5(it::text) from "odd one" it order by id'));

/** Both databases start empty, and stay open. */
export async function roundTrip(t, source, target) {
  await using folder = scratch();
  const path = folder.path("backup.gz");
  const lent = () => Object.assign(target, { async [Symbol.asyncDispose]() {} });
  const never = () => assert.fail("the target was opened");
  const variant = (bytes) => (folder.write({ variant: bytes }), folder.path("variant"));
  await fill(source);
  await dump(source, path);
  const whole = Deno.readFileSync(path);
  const text = gunzipSync(whole).toString();

  await t.step("a damaged or foreign file is refused before the target is opened", async () => {
    for (
      const bytes of [
        whole.subarray(0, whole.length >> 1),
        whole.with(999, whole[999] ^ 1),
        gzipSync(text.replace("seeded", "sEEded")),
        gzipSync(text.slice(0, text.lastIndexOf('{"sha256"'))),
        gzipSync("hello\n"),
        "hello",
        "",
      ]
    ) await assert.rejects(restore(variant(bytes), never, NOW), /variant is damaged/);
  });

  await t.step("so is the backup of a newer version", async () => {
    await assert.rejects(restore(path, never), /written by a newer Crucible/);
  });

  await t.step("a restore that fails at its last step leaves the target empty", async () => {
    await assert.rejects(restore(path, lent, { ...THEN, "901_bad": "select 1 / 0" }), /by zero/);
    assert.deepEqual(await listTables(target), []);
  });

  await t.step("an older backup comes back value for value, and is migrated", async () => {
    assert.deepEqual((await restore(path, lent, NOW)).skipped, ["stranger"]);
    await Promise.all([source, target].map((db) => db.script("set timezone = 'UTC'")));
    assert.deepEqual(await odd(target), await odd(source));
    assert.deepEqual(await target.rows(sql`select * from twins`), [
      { name: "seeded", odd: 1, later: "migrated" },
    ]);
  });

  await t.step("ids carry on, and foreign keys and triggers are in force", async () => {
    const added = await target.row(sql`insert into "odd one" default values returning id`);
    assert.deepEqual(added, { id: 42 });
    await assert.rejects(target.script("insert into twins values ('x', 99)"), /foreign key/);
    await assert.rejects(target.script("truncate twins cascade"), /for ever/);
  });

  await t.step("a target that is in use is refused untouched", async () => {
    const before = await odd(target);
    await assert.rejects(restore(path, lent, NOW), /not empty.*Nothing was changed/);
    assert.deepEqual(await odd(target), before);
  });
}
