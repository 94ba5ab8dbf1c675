// The rule on addresses is checked as a function. The proxy dials only this test's own servers.

import assert from "node:assert/strict";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { dialable, isListed, isPublic } from "../../../../engine/host/confine/hosts.ts";
import { filteringProxy } from "../../../../engine/host/confine/proxy.ts";
import { listen } from "../../../../engine/host/confine/sockets.ts";
import { parseEndpoint, urlEndpoint } from "../../../../engine/pack/manifest/endpoint.ts";

const listing = (...entries) => entries.map(parseEndpoint);

Deno.test("private, link-local and loopback addresses are not public, however they are written", () => {
  const refused = `0.0.0.0 10.1.2.3 100.100.100.200 127.0.0.1 127.9.9.9 169.254.169.254 172.16.0.1
    172.31.255.255 192.168.1.1 192.0.0.192 168.63.129.16 224.0.0.1 255.255.255.255 :: ::1 fd00:ec2::254
    fe80::1 fe80::1%eth0 fec0::1 ff02::1 ::ffff:10.0.0.1 ::ffff:a9fe:a9fe 64:ff9b::7f00:1 2002:a00:1:: name`;
  assert.deepEqual(refused.split(/\s+/).filter(isPublic), []);
  const open =
    "203.0.113.7 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::cb00:7107";
  assert.deepEqual(open.split(" ").filter((address) => !isPublic(address)), []);
});

Deno.test("a listed name is dialled at a private address only if that is listed too", () => {
  const found = ["10.0.0.5", "203.0.113.7", "169.254.169.254"];
  assert.deepEqual(dialable(listing("mirror.example"), 443, found), ["203.0.113.7"]);
  assert.deepEqual(dialable(listing("*", "10.*"), 443, found), ["203.0.113.7"]);
  assert.deepEqual(dialable(listing("10.0.0.5"), 443, found), ["10.0.0.5", "203.0.113.7"]);
  assert.deepEqual(dialable(listing("10.0.0.5:80"), 443, found, ["203.0.113.7"]), []);
});

Deno.test("an entry matches its own host and port, and no lookalike", () => {
  const listed = listing("Example.com", "*.cdn.example:8443", "*-aiplatform.googleapis.com");
  const allowed = (url) => isListed(listed, urlEndpoint(url));
  assert.deepEqual(
    [
      "https://example.com./a",
      "https://a.b.cdn.example:8443",
      "https://us-east5-aiplatform.googleapis.com",
    ].filter((url) => !allowed(url)),
    [],
  );
  assert.deepEqual(
    [
      "http://example.com",
      "https://www.example.com",
      "https://exampleXcom",
      "https://example.com.evil.example",
      "https://example.com@evil.example",
      "https://cdn.example:8443",
    ].filter(allowed),
    [],
  );
});

async function proxied(entries, env, action) {
  const blocked = [];
  const rules = { listed: listing(...entries), env, onBlocked: (it) => blocked.push(it) };
  using proxy = await listen({ host: "127.0.0.1", port: 0 }, filteringProxy(rules));
  const send = (request) => {
    const socket = connect({ host: "127.0.0.1", port: proxy.port });
    socket.write(request);
    return text(socket);
  };
  await action(send);
  return blocked;
}

const get = (target) => `GET ${target} HTTP/1.1\r\nHost: other\r\nConnection: close\r\n\r\n`;
const tunnel = (target) => `CONNECT ${target} HTTP/1.1\r\nHost: ${target}\r\n\r\n${get("/in")}`;

Deno.test("the proxy refuses a listed name that resolves to loopback, and says what would allow it", async () => {
  const seen = [];
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
    seen.push(url);
    return new Response("served");
  });
  const { port } = server.addr;
  const requests = [get(`http://localhost:${port}/a?b`), tunnel(`localhost:${port}`)];
  const [blocked] = await proxied([`localhost:${port}`], {}, async (send) => {
    for (const request of requests) assert.match(await send(request), /^HTTP\/1.1 403/);
    assert.match(await send("nonsense\r\n\r\n"), /^HTTP\/1.1 400|^$/);
  });
  assert.deepEqual([seen, blocked.allow], [[], `hosts = ["127.0.0.1:${port}"]`]);
  await proxied([`localhost:${port}`, `127.0.0.1:${port}`], {}, async (send) => {
    for (const request of requests) assert.match(await send(request), /^HTTP\/1.1 200[^]*served/);
  });
  assert.deepEqual(seen, [`http://localhost:${port}/a?b`, "http://other/in"]);
});

Deno.test("the proxy goes through the user's own, with its login, for listed hosts alone", async () => {
  const asked = [];
  using outer = await listen({ host: "127.0.0.1", port: 0 }, (peer) => {
    peer.once("data", (head) => {
      asked.push(String(head));
      if (!String(head).startsWith("CONNECT")) {
        return peer.end("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nplain");
      }
      peer.write("HTTP/1.1 200 OK\r\n\r\n");
      peer.once("data", () => peer.end("tunnelled"));
    });
  });
  const url = `http://me:p%40ss@127.0.0.1:${outer.port}`;
  const env = { HTTPS_PROXY: url, http_proxy: url };
  await proxied(["listed.invalid", "listed.invalid:80"], env, async (send) => {
    assert.match(await send(tunnel("listed.invalid:443")), /tunnelled$/);
    assert.match(await send(get("http://listed.invalid/a")), /plain$/);
    assert.match(await send(tunnel("other.invalid:443")), /403[^]*hosts = \["other.invalid"\]/);
  });
  assert.deepEqual(asked.map((head) => head.split(" HTTP")[0]), [
    "CONNECT listed.invalid:443",
    "GET http://listed.invalid/a",
  ]);
  assert.ok(asked.every((head) => head.includes(`Basic ${btoa("me:p@ss")}`)));
});
