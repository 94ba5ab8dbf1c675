import assert from "node:assert/strict";
import { decodeJwt, SignJWT, UnsecuredJWT } from "jose";
import { client, startController } from "../support/controller.ts";
import { freePort } from "../support/mod.ts";
import { Browser, signingKey, startIdentityProvider } from "./support/identity_provider.ts";

const person = (name, more) => ({
  ...{ preferred_username: name, email: `${name}@example.com`, email_verified: true },
  ...more,
});

Deno.test("signing in through a real identity provider", async (t) => {
  const accounts = {
    ada: person("Ada", { groups: ["/eng/ml", "on-call"] }),
    boss: person("boss"),
    unverified: person("eve", { email_verified: false, groups: ["contractors"] }),
    namesake: person("ada"),
    pretender: person("admin"),
    invited: person("invited"),
    stranger: person("stranger", { email: "stranger@elsewhere.example" }),
  };
  const port = freePort();
  const redirectUrl = `http://127.0.0.1:${port}/auth/callback`;
  await using idp = await startIdentityProvider({ redirectUrl, accounts });
  await using server = await startController({
    port,
    env: {
      ...idp.env,
      CONTROLLER_ADMINS: "Boss",
      CONTROLLER_OPERATOR_GROUPS: "on-call",
      CONTROLLER_OIDC_ALLOW: "email-domain:example.com, group:contractors",
    },
  });
  const { url, admin } = server;
  const start = `${url}/auth/login`;

  async function signIn(subject, { browser = new Browser(), next = "" } = {}) {
    const page = await browser.visit(await browser.authorize(start + next, subject));
    return { ...page, browser, api: client(url, { cookie: browser.cookie }) };
  }

  async function assertRefused({ status, text, browser }, message) {
    assert.ok(status >= 400 && status < 500, `answered ${status}`);
    assert.match(text.replaceAll("&quot;", '"'), message);
    assert.equal(
      (await client(url, { cookie: browser.cookie }).call("GET", "/whoami")).status,
      401,
    );
  }

  const teamsOf = async ({ api }) => (await api.get("/whoami")).teams.map(({ id }) => id).sort();

  await t.step("a provider may offer both client authentications and take only one", async () => {
    for (const method of ["basic", "post"]) {
      idp.refuses = method;
      assert.equal((await (await signIn("boss")).api.get("/whoami")).login, "boss", method);
    }
    idp.refuses = undefined;
  });

  await t.step(
    "a person arrives with their login, address and groups, and can sign out",
    async () => {
      await admin.post("/teams", { id: "ml", members: [{ member: "group-prefix:/eng/" }] });
      await admin.post("/teams", {
        id: "staff",
        members: [{ member: "email-domain:example.com" }],
      });
      const ada = await signIn("ada", { next: "?next=/runs/1%3Ftab=log" });
      assert.equal(ada.location.href, `${url}/runs/1?tab=log`);
      assert.match(
        ada.headers.getSetCookie().join("\n"),
        /crucible_session=.*HttpOnly.*SameSite=Lax/,
      );
      assert.partialDeepStrictEqual(await ada.api.get("/whoami"), {
        ...{ login: "ada", email: "ada@example.com", admin: false },
      });
      assert.deepEqual(await teamsOf(ada), ["ml", "platform-operators", "staff"]);
      await ada.browser.visit(`${url}/auth/logout`, {});
      assert.equal((await ada.api.call("GET", "/whoami")).status, 401);
    },
  );

  await t.step("settings name administrators, and who is admitted", async () => {
    assert.equal((await (await signIn("boss")).api.get("/whoami")).admin, true);
    await assertRefused(await signIn("stranger"), /CONTROLLER_OIDC_ALLOW/);
    assert.deepEqual(await teamsOf(await signIn("unverified")), []);
  });

  await t.step("without the claim, groups grant nothing, to earlier keys either", async () => {
    const { token } = await (await signIn("ada")).api.post("/keys", { name: "ci" });
    delete accounts.ada.groups;
    await signIn("ada");
    assert.deepEqual(await teamsOf({ api: server.as(token) }), ["staff"]);
    const { items } = await admin.get("/audit?resource_type=user&resource_id=ada");
    assert.deepEqual(items.map(({ after }) => after.groups), [[], ["/eng/ml", "on-call"]]);
  });

  await t.step("a login stays with its first identity", async () => {
    for (const subject of ["namesake", "pretender"]) {
      await assertRefused(await signIn(subject), /not connected/);
    }
    accounts.ada.preferred_username = "boss";
    assert.equal((await (await signIn("ada")).api.get("/whoami")).login, "ada");
  });

  await t.step("someone who came by a link connects their identity while signed in", async () => {
    const link = await admin.post("/sign-in-links", { login: "invited" });
    await assertRefused(await signIn("invited"), /sign-in link/);
    const browser = new Browser();
    await browser.visit(link.url, {});
    assert.equal((await signIn("invited", { browser })).status, 303);
    assert.equal((await signIn("invited")).status, 303);
    await admin.delete("/users/invited");
    await assertRefused(await signIn("invited"), /has been removed/);
  });

  await t.step("a callback works once, and only in the browser that began it", async () => {
    const [first, second] = [new Browser(), new Browser()];
    const visit = async (browser, url) => ({ ...await browser.visit(url), browser });
    const callback = await first.authorize(start, "ada");
    await assertRefused(await visit(new Browser(), callback), /another browser/);
    await second.visit(start);
    await assertRefused(await visit(second, callback), /"state"/);

    const swapped = new URL(callback);
    swapped.searchParams.set(
      "state",
      (await second.visit(start)).location.searchParams.get("state"),
    );
    await assertRefused(await visit(second, swapped), /grant request is invalid/);

    const again = await first.authorize(start, "ada");
    const replay = Object.assign(new Browser(), { cookies: new Map(first.cookies) });
    assert.equal((await first.visit(again)).status, 303);
    await assertRefused(await visit(replay, again), /grant request is invalid/);
  });

  await t.step("afterwards the browser is sent nowhere but here", async () => {
    for (
      const next of ["//elsewhere.invalid", "/\\elsewhere.invalid", "https://elsewhere.invalid"]
    ) {
      const { location } = await signIn("ada", { next: `?next=${encodeURIComponent(next)}` });
      assert.equal(location.href, `${url}/`);
    }
  });

  await t.step(
    "expired, misaddressed, foreign, unsigned and forged tokens are refused",
    async () => {
      const signed = (changes, key = idp.key) => (token) =>
        new SignJWT({ ...decodeJwt(token), ...changes })
          .setProtectedHeader({ alg: key.alg, kid: idp.key.kid }).sign(key);
      const cases = [
        [signed({ exp: Math.floor(Date.now() / 1000) - 3600 }), /"exp"/],
        [signed({ aud: "another-client" }), /"aud"/],
        [signed({ iss: "https://elsewhere.invalid" }), /"iss"/],
        [signed({ nonce: "another" }), /"nonce"/],
        [(token) => new UnsecuredJWT(decodeJwt(token)).encode(), /"alg"/],
        [signed({}, await signingKey("forged")), /signature verification failed/],
      ];
      for (const [tamper, message] of cases) {
        idp.tamper = tamper;
        await assertRefused(await signIn("ada"), message);
      }
      idp.tamper = signed({});
      assert.equal((await signIn("ada")).status, 303);
      idp.tamper = undefined;
    },
  );

  await t.step("a new signing key works at once, and the retired one no longer", async () => {
    const retired = idp.key;
    await idp.rotate();
    assert.equal((await signIn("ada")).status, 303);
    idp.tamper = (token) =>
      new SignJWT(decodeJwt(token)).setProtectedHeader({ alg: "RS256", kid: retired.kid })
        .sign(retired);
    await assertRefused(await signIn("ada"), /no applicable key/);
  });
});

Deno.test("an identity provider that is down is named, and sign-in links still work", async () => {
  const issuer = `http://127.0.0.1:${freePort()}`;
  await using server = await startController({
    env: { CONTROLLER_OIDC_ISSUER: issuer, CONTROLLER_OIDC_CLIENT_ID: "crucible" },
  });
  const { status, text } = await new Browser().visit(`${server.url}/auth/login`);
  assert.equal(status, 502);
  assert.ok(text.includes(`cannot use the identity provider at ${issuer}`), text);
  assert.equal((await (await server.signIn("ada")).get("/whoami")).login, "ada");
});

Deno.test("a setting that asks for another way in opens none, and says so", async () => {
  await using server = await startController({
    env: { CONTROLLER_AUTH_MODE: "proxy", CONTROLLER_DEV_IDENTITY: "ada" },
  });
  assert.equal((await server.anonymous.call("GET", "/whoami")).status, 401);
  const { stderr } = await server.process.kill();
  assert.match(stderr, /AUTH_MODE has no effect.*DEV_IDENTITY has no effect/s);
});
