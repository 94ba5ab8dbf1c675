// A real Vault on a free loopback port, with the mount and the policy of docs/secrets.md.

import assert from "node:assert/strict";
import { join } from "node:path";
import { exportSPKI, generateKeyPair, SignJWT } from "jose";
import { freePort, ROOT, scratch } from "../../support/mod.ts";
import { daemon, service } from "./daemon.ts";
import { conda } from "./install.ts";

/** It speaks TLS with a CA of its own. `env` reaches it, and `root(method, path, body)` rules it. */
export async function startVault() {
  const bin = await conda("vault=1.21.4");
  const [, policy] = /```hcl\n(.*?)```/s.exec(Deno.readTextFileSync(join(ROOT, "docs/secrets.md")));
  return await service(async (stack) => {
    const folder = stack.use(scratch());
    const address = `127.0.0.1:${freePort()}`;
    const env = { VAULT_ADDR: `https://${address}`, VAULT_CACERT: folder.path("vault-ca.pem") };
    const server = stack.use(daemon([
      ...[join(bin, "vault"), "server", "-dev-tls", `-dev-tls-cert-dir=${folder.dir}`],
      ...[`-dev-listen-address=${address}`, "-dev-root-token-id=root", "-dev-no-store-token"],
    ], folder.dir));
    const unsealKey = await server.ready(() =>
      Deno.readTextFile(folder.path("vault.log")).then((log) =>
        /Unseal Key: (\S+)\n/.exec(log)?.[1]
      )
    );
    const client = stack.use(Deno.createHttpClient({ caCerts: [folder.read("vault-ca.pem")] }));
    async function root(method, path, body) {
      const init = { method, client, headers: { "x-vault-token": "root" } };
      const response = await fetch(`${env.VAULT_ADDR}/v1/${path}`, {
        ...init,
        body: JSON.stringify(body),
      });
      const text = await response.text();
      assert.ok(response.ok, `${method} ${path}: ${text}`);
      return text && JSON.parse(text).data;
    }

    await root("POST", "sys/mounts/crucible", { type: "kv", options: { version: "2" } });
    await server.ready(() => root("GET", "crucible/config"));
    await root("POST", "sys/policies/acl/crucible", { policy });
    for (const type of ["approle", "jwt"]) await root("POST", `sys/auth/${type}`, { type });
    const { publicKey, privateKey } = await generateKeyPair("ES256");
    await root("POST", "auth/jwt/config", {
      jwt_validation_pubkeys: [await exportSPKI(publicKey)],
    });

    /** Each login gives the settings of a new role with these options. */
    const logins = {
      async approle(options) {
        const role = `auth/approle/role/${crypto.randomUUID()}`;
        await root("POST", role, { token_policies: ["crucible"], ...options });
        return {
          ...env,
          VAULT_ROLE_ID: (await root("GET", `${role}/role-id`)).role_id,
          VAULT_SECRET_ID: (await root("POST", `${role}/secret-id`)).secret_id,
        };
      },
      async jwt(options) {
        const role = crypto.randomUUID();
        await root("POST", `auth/jwt/role/${role}`, {
          ...{ role_type: "jwt", user_claim: "sub", bound_audiences: ["vault"] },
          ...{ token_policies: ["crucible"], ...options },
        });
        folder.write({ [role]: `${await signJwt("1h")}\n` });
        return { ...env, VAULT_JWT_ROLE: role, VAULT_JWT_TOKEN_FILE: folder.path(role) };
      },
    };
    const signJwt = (expiry) =>
      new SignJWT({ sub: "crucible", aud: "vault" }).setProtectedHeader({ alg: "ES256" })
        .setNotBefore("2h ago").setExpirationTime(expiry).sign(privateKey);
    return {
      ...{ env, root, logins, signJwt },
      /** How many tokens are live. */
      tokens: async () => (await root("GET", "auth/token/accessors?list=true")).keys.length,
      seal: () => root("POST", "sys/seal"),
      unseal: () => root("POST", "sys/unseal", { key: unsealKey }),
    };
  });
}
