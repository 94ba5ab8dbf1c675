import assert from "node:assert/strict";
import { join } from "node:path";
import { restoreBackup } from "../../../../controller/api/backup/mod.ts";
import { readConfig } from "../../../../controller/base/config.ts";
import { chooseProviders } from "../../../../controller/catalog/providers/choose.ts";
import { Database } from "../../../../controller/base/store/database.ts";
import { embeddedDriver } from "../../../../controller/base/store/embedded.ts";
import { sha256 } from "../../../../controller/base/store/ids.ts";
import { migrate } from "../../../../controller/base/store/migrate.ts";
import { MIGRATIONS } from "../../../../controller/base/store/migrations/mod.ts";
import { raw } from "../../../../controller/base/store/sql.ts";
import { client, dataFolder } from "../../../support/controller.ts";
import { ROOT } from "../../../support/mod.ts";
import { assertRefused, suppliesOf, tryLaunch } from "../../catalog/secrets/support.ts";
import { startInProcess } from "./support.ts";

const LATER = "now() + interval '1 day'";
const EARLIER_DATA = `
  insert into users (login, admin, signed_in_at)
    values ('admin', true, now()), ('root', true, now()), ('ada', false, now());
  insert into sessions values ('${sha256("cookie")}', 'ada', ${LATER});
  insert into sign_in_links values ('${sha256("link")}', 'ada', ${LATER});
  insert into api_keys (id, hash, name, login, owner, expires_at)
    values ('k', '${sha256("crk_root")}', 'ci', 'root', 'user:root', ${LATER});
  insert into packs values ('d', 'archive', '{}');
  insert into playbooks values
    ('nightly', 'Café', 'team:platform-administrators', '{}', 'd', 'playbook', 's');
  insert into schedules (id, playbook, owner, created_by, cron, timezone, launch, next_at)
    values ('s', 'nightly', 'user:ada', 'ada', '0 3 * * *', 'UTC', '{"max_cost":1}', ${LATER});
  insert into runs (id, key, playbook, pack_digest, lane, owner, launched_by, origin, max_cost,
      max_secs, target, status, cost_usd, ended_at)
    select login, 'playbook:nightly:' || login, 'nightly', 'd', 'playbook', 'user:' || login,
      'user:' || login, 'manual', 1, 60, 'local', 'finished', 0.25, now() from users;
  insert into evidence_chunks values ('ada', 'files/a/out.txt', 0, 5, 'hello');
  insert into ledger (run_id, kind, owner, playbook, cost_usd)
    select id, 'run', owner, playbook, cost_usd from runs;
  insert into events (key, run_id, owner, "to", actor)
    select key, id, owner, 'finished', 'controller' from runs;`;

const TABLES = ["sessions", "sign_in_links", "api_keys", "packs", "playbooks", "schedules", "runs"]
  .concat("evidence_chunks", "ledger", "events");

const rowsOf = (db, table) => db.rows(raw(`select * from ${table} order by 1`));

Deno.test("a database from before teams opens whole, with everyone's rights as they were", async () => {
  await using folder = await dataFolder();
  const before = {};
  {
    await using db = new Database(await embeddedDriver(join(folder.dir, "database")));
    await migrate(db, Object.fromEntries(Object.entries(MIGRATIONS).slice(0, 2)));
    await db.script(EARLIER_DATA);
    for (const table of TABLES) before[table] = await rowsOf(db, table);
  }
  await using server = await startInProcess({}, { dataDir: folder.dir });
  for (const table of TABLES) {
    assert.partialDeepStrictEqual(await rowsOf(server.db, table), before[table], table);
  }

  const root = server.as("crk_root");
  const ada = client(server.url, { cookie: "crucible_session=cookie" });
  const ids = async (who, path) => (await who.get(path)).items.map(({ id }) => id);
  assert.deepEqual([(await root.get("/whoami")).admin, (await ada.get("/whoami")).admin], [
    true,
    false,
  ]);
  assert.deepEqual(await ids(root, "/runs"), ["root", "admin", "ada"]);
  assert.deepEqual(await ids(ada, "/runs"), ["ada"]);
  assert.deepEqual(await ids(ada, "/playbooks"), ["nightly"]);
  assert.deepEqual(await ids(ada, "/schedules"), ["s"]);
  assert.equal(await ada.get("/runs/ada/files/a%2Fout.txt"), "hello");
  assert.equal((await ada.get("/ledger/summary")).days[0].cost_usd, 0.25);
  assert.deepEqual(server.errors, []);
});

Deno.test("a database of 0.1.0 keeps what its owners allowed, and loses its side doors", async () => {
  const fixture = (name) => join(ROOT, "tests/fixtures/side_doors", name);
  await using folder = await dataFolder();
  await restoreBackup(readConfig({}, { dataDir: folder.dir }), fixture("0.1.0.gz"));
  folder.write({ "secrets.key": Deno.readTextFileSync(fixture("made-up-key.txt")) });
  await using server = await startInProcess({}, { dataDir: folder.dir });
  const { admin, controller } = server;
  const [ada, newcomer] = [await server.signIn("ada"), await server.signIn("newcomer")];

  const { items: [queued] } = await ada.get("/runs");
  assert.equal((await suppliesOf(server, queued)).CRUCIBLE_SECRET_TOKEN, "team:red");
  assert.deepEqual((await newcomer.get("/playbooks")).items.map(({ id }) => id), ["offered"]);
  assert.partialDeepStrictEqual(
    await suppliesOf(server, await newcomer.launch("offered", { provider: "house" })),
    { CRUCIBLE_SECRET_TOKEN: "user:admin", CRUCIBLE_INFERENCE_KEY_AGENT: "user:admin" },
  );
  assert.partialDeepStrictEqual(await admin.get("/playbooks/ours/exposure"), {
    ...{ approval: { approved_by: null }, exposure: { agent: { backend: "command" } } },
  });

  await assertRefused(tryLaunch(ada, "lent"), 422, /no longer allows this use/);
  await assertRefused(tryLaunch(ada, "moved"), 422, /needs the secret "token"/);
  const { defaults } = await admin.get("/config/providers");
  assert.deepEqual(defaults.map(({ provider }) => provider), ["bobs"]);
  await assert.rejects(
    chooseProviders(controller, { scope: { owner: "team:red" }, workload: "autoresearch" }),
    /"bobs" has not shared it with team:red/,
  );
  assert.deepEqual(server.errors, []);
});
