import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readConfig } from "../../../../controller/base/config.ts";
import { DatabaseStore } from "../../../../controller/catalog/secrets/stores/database.ts";
import { openStores, secretStores } from "../../../../controller/catalog/secrets/stores/mod.ts";
import { VaultStore } from "../../../../controller/catalog/secrets/stores/vault.ts";
import { openDatabase } from "../../../../controller/base/store/open.ts";
import { sql } from "../../../../controller/base/store/sql.ts";
import { dataFolder } from "../../../support/controller.ts";
import { storeSuite } from "./store_suite.ts";

Deno.test("the built-in secret store", async (t) => {
  await using folder = await dataFolder({ migrated: true });
  const configWith = (env = {}) => readConfig(env, { dataDir: folder.dir });
  await using db = await openDatabase(configWith());
  const store = new DatabaseStore(db, configWith());
  const keyed = (...keys) => configWith({ CONTROLLER_SECRETS_KEY: keys.join(",") });
  const warningsOf = async (config) => {
    const warnings = [];
    await openStores({ config, db }, (_, message) => warnings.push(message));
    return warnings;
  };

  await storeSuite(t, store);
  await store.write("user:ada/kept", "kept-value");
  const key = folder.read("secrets.key").trim();

  await t.step("its key is private, and works from a variable or an edited file", async () => {
    assert.equal(Deno.statSync(folder.path("secrets.key")).mode & 0o777, 0o600);
    folder.write({ "secrets.key": `\uFEFF${key}\r\n` });
    assert.equal(await store.read("user:ada/kept"), "kept-value");
    Deno.removeSync(folder.path("secrets.key"));
    assert.equal(await new DatabaseStore(db, keyed(key)).read("user:ada/kept"), "kept-value");
    assert.throws(() => new DatabaseStore(db, keyed("hunter2")), /32 bytes in base64/);
  });

  await t.step("a missing key is named, and no other is made in its place", async () => {
    const lacking = { status: 503, message: /lacks the key \w+.*secrets\.key/ };
    await assert.rejects(store.read("user:ada/kept"), lacking);
    await assert.rejects(store.write("user:ada/new", "value"), lacking);
    assert.match((await warningsOf(configWith())).join(), /cannot be read without the key/);
    assert.equal(folder.exists("secrets.key"), false);
    folder.write({ "secrets.key": key });
  });

  await t.step("a value that is moved to another row does not open", async () => {
    await db.rows(sql`
      insert into secret_values select 'user:bob/copy', key_id, sealed
      from secret_values where location = 'user:ada/kept'`);
    await assert.rejects(store.read("user:bob/copy"), /damaged; rotate/);
  });

  await t.step("after one start with a new key first, the old one is not needed", async () => {
    const next = randomBytes(32).toString("base64");
    assert.deepEqual(await warningsOf(keyed(next, key)), []);
    assert.equal(await new DatabaseStore(db, keyed(next)).read("user:ada/kept"), "kept-value");
    await assert.rejects(store.read("user:ada/kept"), /lacks the key/);
  });

  await t.step("Vault's settings are checked at the start", () => {
    const VAULT_ADDR = "http://127.0.0.1:1";
    const approle = { VAULT_ADDR, VAULT_ROLE_ID: "role", VAULT_SECRET_ID: "secret" };
    const cases = [
      [{ VAULT_ADDR: "vault:8200" }, /VAULT_ADDR.*not an http or https URL/],
      [{ VAULT_ADDR }, /approle login needs VAULT_ROLE_ID/],
      [{ VAULT_ADDR, VAULT_ROLE_ID: "role" }, /VAULT_SECRET_ID or VAULT_SECRET_ID_FILE/],
      [{ VAULT_ADDR, VAULT_JWT_ROLE: "role" }, /jwt login needs VAULT_JWT_TOKEN_FILE/],
      [{ ...approle, VAULT_AUTH: "token" }, /VAULT_AUTH.*approle, jwt/],
      [{ ...approle, VAULT_CACERT: folder.path("absent.pem") }, /VAULT_CACERT.*absent\.pem/],
    ];
    for (const [env, message] of cases) {
      assert.throws(() => secretStores({ config: configWith(env), db }), message);
    }
  });
});

// Only Vault Enterprise has the standbys that answer so.
Deno.test("a read is tried again while Vault answers 412", async () => {
  const statuses = [412, 412, 200];
  await using vault = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    ({ method }) =>
      method === "POST"
        ? Response.json({ auth: { client_token: "token" } })
        : Response.json({ data: { data: { value: `${statuses[0]}` } } }, {
          status: statuses.shift(),
        }),
  );
  const VAULT_ADDR = `http://127.0.0.1:${vault.addr.port}`;
  const store = new VaultStore({ VAULT_ADDR, VAULT_ROLE_ID: "role", VAULT_SECRET_ID: "secret" });
  assert.equal(await store.read("user:ada/token"), "200");
});
