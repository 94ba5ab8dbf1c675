import assert from "node:assert/strict";
import { VaultStore } from "../../controller/catalog/secrets/stores/vault.ts";
import {
  assertClean,
  CANARY,
  canaryHost,
  canarySuite,
} from "../controller/catalog/secrets/canary.ts";
import { storeSuite } from "../controller/catalog/secrets/store_suite.ts";
import { assertRefused, packWith } from "../controller/catalog/secrets/support.ts";
import { dataFolder, startController } from "../support/controller.ts";
import { scratch, until } from "../support/mod.ts";
import { sh } from "./support/install.ts";
import { query, startPostgres } from "./support/postgres.ts";
import { startVault } from "./support/vault.ts";

const PLACE = "crucible/data/crucible/registry";

for (const method of ["approle", "jwt"]) {
  Deno.test(`the Vault store, logged in by ${method}`, async (t) => {
    await using vault = await startVault();
    const storeWith = async (options) => new VaultStore(await vault.logins[method](options));
    const store = await storeWith();
    await storeSuite(t, store);

    await t.step("it logs in again when its token has expired", async () => {
      const before = await vault.tokens();
      const brief = await storeWith({ token_ttl: 3, token_max_ttl: 3 });
      await brief.write("user:ada/brief", "value");
      await until(async () => await vault.tokens() === before, { what: "the token to expire" });
      assert.equal(await brief.read("user:ada/brief"), "value");
    });

    await t.step("calls that are denied together share one new login", async () => {
      await vault.root("POST", `sys/leases/revoke-prefix/auth/${method}`, { sync: true });
      const before = await vault.tokens();
      const values = await Promise.all([1, 2, 3, 4].map(() => store.read("user:ada/brief")));
      assert.deepEqual(values, Array(4).fill("value"));
      assert.equal(await vault.tokens(), before + 1);
    });

    await t.step("a bad login is named, and a replaced file is read", async () => {
      await using folder = scratch();
      const { VAULT_SECRET_ID, ...env } = await vault.logins[method]();
      const [variable, bad, good] = method === "jwt"
        ? ["VAULT_JWT_TOKEN_FILE", await vault.signJwt("1h ago"), await vault.signJwt("1h")]
        : ["VAULT_SECRET_ID_FILE", "wrong", VAULT_SECRET_ID];
      const filed = new VaultStore({ ...env, [variable]: folder.path("login") });
      const read = () => filed.read("user:ada/brief");
      await assert.rejects(read, { status: 503, message: new RegExp(`cannot read ${variable}`) });
      folder.write({ login: bad });
      await assert.rejects(read, { status: 503, message: /the login failed with 400 \w+/ });
      folder.write({ login: `\uFEFF${good}\r\n` });
      assert.equal(await read(), "value");
    });

    await t.step("a missing policy, mount or CA is named", async () => {
      const env = await vault.logins[method]();
      const cases = [
        [await storeWith({ token_policies: [] }), /GET crucible\/data.* 403 .*permission denied/],
        [new VaultStore({ ...env, VAULT_MOUNT: "absent" }), /GET absent\/data.* 403/],
        [new VaultStore({ ...env, VAULT_CACERT: "" }), /cannot reach .*certificate/],
      ];
      for (const [store, message] of cases) {
        await assert.rejects(store.read("user:ada/brief"), { status: 503, message });
      }
    });
  });
}

Deno.test("a controller on Vault and Postgres", async (t) => {
  await using vault = await startVault();
  await using postgres = await startPostgres();
  await using host = canaryHost();
  await using folder = await dataFolder({ embedded: false });
  const start = (more) =>
    startController({
      dataDir: folder.dir,
      env: { ...host.env, DATABASE_URL: postgres.url, ...more },
    });
  const run = `printf %s $EARLIER >${host.path("earlier")}`;
  {
    await using before = await start();
    const pack = packWith(
      '[[secret]]\nname = "earlier"',
      `a = command(name = "a", run = "${run}")`,
    );
    await before.admin.upload("earlier", pack);
    await before.admin.post("/secrets", { name: "earlier", value: `${CANARY}-1` });
    await before.admin.post("/secrets/earlier/bindings", { scope_id: "earlier" });
  }
  await using server = await start(await vault.logins.approle());
  const { admin } = server;

  await t.step("a secret from before Vault is delivered, and moves when rotated", async () => {
    await admin.ended(await admin.launch("earlier"));
    assert.equal(host.read("earlier"), `${CANARY}-1`);
    for (const value of [`${CANARY}-2`, `${CANARY}-3`]) {
      assert.equal((await admin.post("/secrets/earlier/rotate", { value })).store, "vault");
    }
    assert.deepEqual(await query(postgres.url, "select * from secret_values"), []);
    assert.partialDeepStrictEqual(await vault.root("GET", `${PLACE}/user:admin/earlier`), {
      data: { value: `${CANARY}-3` },
      metadata: { version: 2 },
    });
  });

  await t.step("while Vault is sealed, writes are refused and a run waits", async () => {
    await vault.seal();
    const later = { name: "later", value: CANARY };
    await assertRefused(admin.call("POST", "/secrets", later), 503, /Vault is sealed/);
    const run = await admin.launch("earlier");
    await until(async () => /waiting.*sealed/.test((await admin.get(`/runs/${run.id}`)).reason));
    await vault.unseal();
    assert.equal((await admin.ended(run)).status, "finished");
    assert.equal(host.read("earlier"), `${CANARY}-3`);
    await admin.post("/secrets", later);
    await admin.delete("/secrets/later");
    await assert.rejects(vault.root("GET", `${PLACE}/user:admin/later`), /"errors":\[\]/);
  });

  await canarySuite(t, server, host);
  assertClean(await sh(["pg_dump", postgres.url]), "pg_dump");
});
