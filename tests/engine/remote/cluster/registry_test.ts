import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { findLogin, portableAuthFile } from "../../../../engine/remote/cluster/registry/logins.ts";
import { listTags, parseImage, pinImage } from "../../../../engine/remote/cluster/registry/mod.ts";
import { scratch } from "../../../support/mod.ts";

const DIGEST = `sha256:${"a".repeat(64)}`;

/** Hands out tokens and pages its tags, as hosted registries do, and sends no digest header. */
function tokenRegistry() {
  let busy = true;
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    async (request) => {
      const { url, headers, method } = request;
      const { origin, pathname, searchParams } = new URL(url);
      const authorization = headers.get("authorization");
      if (pathname === "/token" && method === "POST") {
        const form = await request.formData();
        const allowed = form.has("client_id") &&
          ["grant_type", "refresh_token", "service", "scope"].map((name) => form.get(name))
              .join() ===
            "refresh_token,lasting,test,repository:team/app:pull";
        return Response.json({ access_token: "good" }, { status: allowed ? 200 : 401 });
      }
      if (pathname === "/token") {
        const allowed = authorization === `Basic ${btoa("me:pw")}` &&
          searchParams.get("scope") === "repository:team/app:pull";
        return Response.json({ token: allowed ? "good" : "anonymous" });
      }
      if (authorization !== "Bearer good") {
        const challenge = `Bearer realm="${origin}/token",service="test"`;
        return new Response(null, { status: 401, headers: { "www-authenticate": challenge } });
      }
      if (busy && !(busy = false)) return new Response(null, { status: 503 });
      if (pathname.includes("/manifests/")) return new Response("{}");
      if (searchParams.has("last")) return Response.json({ tags: ["2"] });
      return Response.json({ tags: ["1"] }, {
        headers: { link: `<${pathname}?last=1>; rel="next"` },
      });
    },
  );
  return {
    address: `127.0.0.1:${server.addr.port}`,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

Deno.test("image references are read as container tools read them", () => {
  const read = (text) => Object.values(parseImage(text));
  assert.deepEqual(read("debian"), ["docker.io", "library/debian", undefined, undefined]);
  assert.deepEqual(read("acme/app:1.2"), ["docker.io", "acme/app", "1.2", undefined]);
  assert.deepEqual(read(`localhost:5000/a/b:v@${DIGEST}`), ["localhost:5000", "a/b", "v", DIGEST]);
  assert.deepEqual(read("localhost:5000/a"), ["localhost:5000", "a", undefined, undefined]);
  for (
    const bad of [
      "",
      "Acme/App",
      "a:",
      "a@sha256:12",
      "https://r.example/a",
      "r.example/../a",
      "a b",
    ]
  ) {
    assert.throws(() => parseImage(bad), /not an image reference/, bad);
  }
});

Deno.test("a reference that has a digest is not looked up", async () => {
  const reference = `localhost:1/app@${DIGEST}`;
  assert.equal(await pinImage(reference, { env: {} }), reference);
});

Deno.test("a login is exchanged for a token, and a busy registry is asked again", async () => {
  await using registry = tokenRegistry();
  const image = `${registry.address}/team/app`;
  const auths = { [registry.address]: { username: "me", password: "pw" } };
  await using home = scratch({ ".docker/config.json": `\uFEFF${JSON.stringify({ auths })}` });
  const options = { env: { HOME: home.dir } };
  assert.equal(
    await pinImage(image, options),
    `${image}@sha256:${createHash("sha256").update("{}").digest("hex")}`,
  );
  assert.deepEqual(await listTags(image, options), ["1", "2"]);
  await assert.rejects(pinImage(image, { env: {} }), /wants a login; run "docker login/);
});

Deno.test("the most specific login wins, and a credential helper is asked for its own", async () => {
  const auths = {
    "r.example": { auth: btoa("host:1") },
    "r.example/team": { auth: btoa("team:2:3") },
    "https://index.docker.io/v1/": {},
  };
  await using folder = scratch({
    "auth.json": JSON.stringify({ auths, credsStore: "test" }),
    "broken.json": '{"auths": hunter2',
    "docker-credential-test":
      `#!/bin/sh\nread -r server; echo '{"Username":"helper","Secret":"'$server'"}'`,
  });
  const login = (image, file = "auth.json") =>
    findLogin(parseImage(image), folder.path(file), { PATH: folder.dir });
  assert.deepEqual(await login("r.example/team/app"), { username: "team", password: "2:3" });
  assert.equal((await login("r.example/teamwork")).username, "host");
  assert.equal(await login("r.example.org/app"), undefined);
  assert.deepEqual(await login("debian"), {
    username: "helper",
    password: "https://index.docker.io/v1/",
  });
  await assert.rejects(
    login("debian", "broken.json"),
    ({ message }) => /not a Docker auth/.test(message) && !/hunter2/.test(message),
  );
});

Deno.test("an identity token, in the file or from a helper, is exchanged as a refresh token", async () => {
  await using registry = tokenRegistry();
  const image = `${registry.address}/team/app`;
  const file = (entry) =>
    JSON.stringify({ auths: { [registry.address]: entry }, credsStore: "test" });
  const auth = btoa("00000000-0000-0000-0000-000000000000:");
  await using folder = scratch({
    "plain.json": file({ auth, identitytoken: "lasting" }),
    "stale.json": file({ auth, identitytoken: "expired" }),
    "helper.json": file({}),
    "docker-credential-test": `#!/bin/sh\necho '{"Username":"<token>","Secret":"lasting"}'`,
  });
  const env = { PATH: folder.dir };
  const tags = (name) => listTags(image, { env, authFile: folder.path(name) });
  for (const name of ["plain.json", "helper.json"]) {
    assert.deepEqual(await tags(name), ["1", "2"]);
    const { auths } = JSON.parse(await portableAuthFile(parseImage(image), folder.path(name), env));
    assert.equal(auths[registry.address].identitytoken, "lasting");
  }
  await assert.rejects(tags("stale.json"), /refused the login/);
});
