import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { S3 } from "../../../../engine/remote/s3/client.ts";
import { objectUrl } from "../../../../engine/remote/s3/connection.ts";
import { findCredentials } from "../../../../engine/remote/s3/credentials.ts";
import { parseS3Prefix, parseS3Uri } from "../../../../engine/remote/s3/uri.ts";
import { scratch } from "../../../support/mod.ts";

const OBJECT = { bucket: "b", key: "k" };

function serve(handler) {
  const server = Deno.serve({
    hostname: "127.0.0.1",
    port: 0,
    onListen() {},
    onError: () => new Response(),
  }, handler);
  const url = `http://127.0.0.1:${server.addr.port}`;
  const s3 = new S3({
    AWS_ENDPOINT_URL: url,
    AWS_ACCESS_KEY_ID: "id",
    AWS_SECRET_ACCESS_KEY: "key",
  });
  return { url, s3, [Symbol.asyncDispose]: () => server.shutdown() };
}

Deno.test("a URI names exactly one key, and a prefix ends in a slash", () => {
  assert.deepEqual(parseS3Uri("s3://b/a%20b//c?d"), { bucket: "b", key: "a%20b//c?d" });
  assert.deepEqual(["s3://b", "s3://b/x", "s3://b/x/"].map((uri) => parseS3Prefix(uri).key), [
    "",
    "x/",
    "x/",
  ]);
  assert.throws(() => parseS3Uri("s3://b/"), /names no object/);
  assert.throws(() => parseS3Uri("https://b/k"), /not an S3 URI/);
  assert.throws(() => parseS3Uri("s3://b/a/../k"), /"\.\." segment/);
});

Deno.test("AWS is addressed by host name unless the bucket has a dot", () => {
  assert.equal(
    objectUrl({ bucket: "b", key: "a b+(c)" }, "eu-west-1"),
    "https://b.s3.eu-west-1.amazonaws.com/a%20b%2B%28c%29",
  );
  assert.equal(
    objectUrl({ bucket: "a.b", key: "k" }, "eu-west-1"),
    "https://s3.eu-west-1.amazonaws.com/a.b/k",
  );
});

Deno.test("a download that is cut short leaves the old file and nothing else", async () => {
  await using folder = scratch({ out: "old" });
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const answered = listener.accept().then(async (connection) => {
    await connection.read(new Uint8Array(4096));
    await connection.write(
      new TextEncoder().encode("HTTP/1.1 200 OK\r\ncontent-length: 100\r\n\r\nhalf"),
    );
    connection.close();
  });
  const s3 = new S3({ AWS_ENDPOINT_URL: `http://127.0.0.1:${listener.addr.port}` });
  await assert.rejects(s3.download(OBJECT, folder.path("out")), /cannot download s3:\/\/b\/k/);
  await answered;
  assert.deepEqual([readdirSync(folder.dir), folder.read("out")], [["out"], "old"]);
});

Deno.test("an object stored gzipped arrives as it is stored", async () => {
  const stored = new Uint8Array(gzipSync("text"));
  await using server = serve(() =>
    new Response(stored, { headers: { "content-encoding": "gzip" } })
  );
  await using folder = scratch();
  await server.s3.download(OBJECT, folder.path("out"));
  assert.deepEqual(Deno.readFileSync(folder.path("out")), stored);
});

Deno.test("a request outlasts a slow-down and follows the bucket to its region", async () => {
  let calls = 0;
  await using server = serve((request) => {
    if (calls++ === 0) return new Response(null, { status: 503 });
    if (request.headers.get("authorization").includes("/eu-north-1/")) return new Response("found");
    return new Response(null, { status: 301, headers: { "x-amz-bucket-region": "eu-north-1" } });
  });
  assert.deepEqual([await server.s3.getText(OBJECT), await server.s3.getText(OBJECT)], [
    "found",
    "found",
  ]);
  assert.equal(calls, 4);
});

Deno.test("T1: credentials come from variables, or else from a profile saved on Windows", async () => {
  await using home = scratch({
    ".aws/credentials": "\uFEFF[work]\r\naws_access_key_id = file\r\naws_secret_access_key=a=b\r\n",
    ".aws/config": "[profile sso]\nsso_session = acme\n",
  });
  const find = (env) => findCredentials({ HOME: home.dir, ...env });
  assert.equal(await find({}), undefined);
  assert.equal((await find({ AWS_PROFILE: "work" })).secretAccessKey, "a=b");
  const variables = { AWS_PROFILE: "work", AWS_ACCESS_KEY_ID: "env", AWS_SECRET_ACCESS_KEY: "s" };
  assert.equal((await find(variables)).accessKeyId, "env");
  await assert.rejects(find({ AWS_ACCESS_KEY_ID: "env" }), /no AWS secret access key/);
  await assert.rejects(find({ AWS_PROFILE: "wrok" }), /no such profile/);
  await assert.rejects(find({ AWS_PROFILE: "sso" }), /uses sso_session.*export-credentials/);
});

Deno.test("a web identity token is exchanged for a role's credentials", async () => {
  await using folder = scratch({ token: "jwt\n" });
  await using sts = serve(async (request) => {
    const form = new URLSearchParams(await request.text());
    return form.get("WebIdentityToken") === "jwt" && form.get("RoleArn") === "ours"
      ? new Response(
        "<AccessKeyId>a</AccessKeyId><SecretAccessKey>b</SecretAccessKey><SessionToken>c</SessionToken>",
      )
      : new Response("<Code>AccessDenied</Code>", { status: 403 });
  });
  const assume = (AWS_ROLE_ARN) =>
    findCredentials({
      AWS_ROLE_ARN,
      AWS_ENDPOINT_URL_STS: sts.url,
      AWS_WEB_IDENTITY_TOKEN_FILE: folder.path("token"),
    });
  assert.equal((await assume("ours")).sessionToken, "c");
  await assert.rejects(assume("theirs"), /cannot assume the role theirs: AccessDenied/);
});

Deno.test("container credentials are fetched again only when they are about to expire", async () => {
  const expiries = [0, Date.now() + 86_400_000];
  await using server = serve(({ url, headers }) => {
    if (!url.endsWith("/credentials")) return new Response(headers.get("x-amz-security-token"));
    const Token = `${headers.get("authorization")}-${expiries.length}`;
    return Response.json({
      AccessKeyId: "a",
      SecretAccessKey: "b",
      Token,
      Expiration: new Date(expiries.shift()),
    });
  });
  const s3 = new S3({
    AWS_ENDPOINT_URL: server.url,
    AWS_CONTAINER_CREDENTIALS_FULL_URI: `${server.url}/credentials`,
    AWS_CONTAINER_AUTHORIZATION_TOKEN: "pod",
  });
  const used = [await s3.getText(OBJECT), await s3.getText(OBJECT), await s3.getText(OBJECT)];
  assert.deepEqual(used, ["pod-2", "pod-1", "pod-1"]);
});

Deno.test("a download to no file's name, or with a lost token file, says so before any request", async () => {
  let calls = 0;
  await using server = serve(() => new Response(String(++calls)));
  await using folder = scratch();
  for (const path of ["", `${folder.dir}/new/`]) {
    await assert.rejects(server.s3.download(OBJECT, path), /give a file's name/);
  }
  await assert.rejects(
    findCredentials({
      AWS_ENDPOINT_URL: server.url,
      AWS_WEB_IDENTITY_TOKEN_FILE: folder.path("lost"),
      AWS_ROLE_ARN: "ours",
    }),
    /the file that AWS_WEB_IDENTITY_TOKEN_FILE names: .*lost/,
  );
  assert.equal(calls, 0);
});
