// Who gets in, and what is turned away.

import assert from "node:assert/strict";
import { request } from "node:http";
import { gzipSync } from "node:zlib";
import { create, WriteEntry } from "tar";
import { OPERATIONS } from "../../controller/api/operations/table.ts";
import { client, packOf, playbookFiles, redeem, startController } from "../support/controller.ts";
import { crucible, until } from "../support/mod.ts";

const PACK = playbookFiles(
  `workflow(type = "playbook", tasks = [command(name = "a", run = "true")])`,
);

/** `fetch` will not send a Host or a length of the caller's choosing. */
function statusWith(url, headers, method = "GET") {
  return new Promise((resolve, reject) => {
    const sent = request(url, { method, headers, agent: false }, (reply) => {
      resolve(reply.statusCode);
      sent.destroy();
    });
    sent.on("error", reject).flushHeaders();
  });
}

Deno.test("crucible serve guards its doors", async (t) => {
  await using server = await startController({
    env: { CONTROLLER_ALLOWED_HOSTS: "crucible.test" },
  });
  const { url, admin, anonymous, dataDir } = server;
  await admin.offer("pack", PACK);
  let browser;

  await t.step("the printed link signs the first administrator in, once", async () => {
    const [link] = /http\S+token=\S+/.exec(server.process.output.stdout);
    assert.match(await (await fetch(link)).text(), /<button/);
    browser = client(url, { cookie: await redeem(link) });
    assert.partialDeepStrictEqual(await browser.get("/whoami"), { login: "admin", admin: true });
    assert.equal(await redeem(link), undefined);
  });

  await t.step("no operation answers without credentials", async () => {
    const strangers = [
      anonymous,
      server.as("wrong"),
      server.as(""),
      client(url, { cookie: "crucible_session=x" }),
    ];
    for (const { method, path } of OPERATIONS) {
      for (const stranger of strangers) {
        const { status } = await stranger.call(method, path.replace(/\{\w+\}/g, "pack"));
        assert.equal(status, 401, `${method} ${path}`);
      }
    }
    assert.equal(await statusWith(`${url}/metrics`), 401);
    assert.equal(await statusWith(`${url}/healthz`), 200);
  });

  await t.step("other sites and foreign hosts are refused, even with a session", async () => {
    const whoami = (headers) => statusWith(`${url}/api/whoami`, { ...browser.headers, ...headers });
    assert.equal(await whoami({ origin: url, "sec-fetch-site": "same-origin" }), 200);
    assert.equal(await whoami({ host: "crucible.test" }), 200);
    assert.equal(await whoami({ host: "other.test" }), 421);
    for (const origin of ["https://other.test", "http://127.0.0.1:1", "null"]) {
      assert.equal(await whoami({ origin }), 403, origin);
    }
    const link = { "sec-fetch-site": "cross-site", "sec-fetch-mode": "navigate" };
    assert.equal(await whoami(link), 403);
    assert.equal(await statusWith(`${url}/auth/link?token=x`, link), 200);
  });

  await t.step("an API key acts as its maker until it expires or is revoked", async () => {
    const { id, token } = await browser.post("/keys", { name: "ci" });
    const key = server.as(token);
    assert.equal((await key.get("/whoami")).credential, "api_key");
    assert.equal((await key.call("POST", "/keys", { name: "more" })).status, 403);
    assert.equal((await key.call("POST", "/sign-in-links", { login: "admin" })).status, 403);
    assert.equal((await key.call("DELETE", `/keys/${id}`)).status, 403);
    assert.doesNotMatch(JSON.stringify(await key.get("/keys")), new RegExp(token));
    await browser.delete(`/keys/${id}`);
    assert.equal((await key.call("GET", "/whoami")).status, 401);
    const brief = await browser.post("/keys", { name: "brief", expires_in_days: 1e-7 });
    await until(async () => (await server.as(brief.token).call("GET", "/whoami")).status === 401);
  });

  await t.step("a user launches only what is approved, and sees only their own runs", async () => {
    const { stdout } = await crucible([
      "serve",
      "login-link",
      "--data-dir",
      dataDir,
      "--user",
      "Ana",
    ]);
    const ana = client(url, { cookie: await redeem(stdout.trim()) });
    const [theirs, hers] = [await admin.launch("pack"), await ana.launch("pack")];
    assert.equal((await ana.ended(hers)).owner, "user:ana");
    assert.deepEqual((await ana.get("/runs")).items.map(({ id }) => id), [hers.id]);
    assert.equal((await ana.call("GET", `/runs/${theirs.id}/log`)).status, 404);
    await ana.upload("mine", PACK);
    assert.equal((await ana.call("POST", "/playbooks/mine/launch", { max_cost: 1 })).status, 403);
    await (await fetch(`${url}/auth/logout`, {
      method: "POST",
      headers: ana.headers,
      redirect: "manual",
    })).text();
    assert.equal((await ana.call("GET", "/whoami")).status, 401);
  });

  await t.step("bodies that are malformed or too large are refused", async () => {
    const launch = async (body) =>
      (await admin.call("POST", "/playbooks/pack/launch", body)).status;
    assert.deepEqual([await launch("{"), await launch("[]"), await launch({ max_cots: 1 })], [
      400,
      400,
      422,
    ]);
    assert.equal((await admin.call("GET", "/runs?limit=many")).status, 422);
    assert.equal((await admin.call("GET", "/runs/%00%ff")).status, 404);
    const huge = { ...admin.headers, "content-length": 33 << 20 };
    assert.equal(await statusWith(`${url}/api/playbooks/pack/pack`, huge, "PUT"), 413);
    assert.equal(await statusWith(`${url}/api/playbooks/pack/launch`, huge, "POST"), 413);
  });

  await t.step("a bad pack is refused with its cause, and the registered one stays", async () => {
    const before = await admin.get("/playbooks/pack");
    const tar = (header) =>
      new Response(create({ gzip: true, preservePaths: true }, [new WriteEntry(header)])).bytes();
    const outside = PACK["crucible.toml"].replace('"workflow.star"', '"../workflow.star"');
    const cases = [
      [await tar({ path: "../escaped" }), /lies outside/],
      [
        await tar({ path: "link", type: "SymbolicLink", linkpath: "../../id" }),
        /outside|escape|link/,
      ],
      [gzipSync("hello"), /not a gzipped tar/],
      [await packOf({ "README.md": "" }), /has no crucible.toml/],
      [await packOf({ ...PACK, "crucible.toml": outside }), /outside the pack/],
      [await packOf({ ...PACK, "workflow.star": "comand()" }), /^workflow.star:1:1: .*"command"/],
    ];
    await Promise.all(cases.map(async ([archive, cause]) => {
      const { status, body } = await admin.call("PUT", "/playbooks/pack/pack", archive);
      assert.equal(status, 422, body.error);
      assert.match(body.error, cause);
    }));
    assert.deepEqual(await admin.get("/playbooks/pack"), before);
    const wrapped = Object.entries(PACK).map(([name, text]) => [`folder/${name}`, text]);
    assert.equal(
      (await admin.upload("pack", Object.fromEntries(wrapped))).pack_digest,
      before.pack_digest,
    );
  });

  await t.step("a second controller on the data folder is refused", async () => {
    const { code, stderr } = await crucible([
      "serve",
      "--data-dir",
      dataDir,
      "--addr",
      "127.0.0.1:0",
    ]);
    assert.deepEqual([code, /another crucible serve is using/.test(stderr)], [1, true]);
    assert.equal((await admin.get("/playbooks")).items.length, 2);
  });
});
