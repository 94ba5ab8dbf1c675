// The filtering proxy: the only way out of a sandbox. It dials the very address that it checked.

import { Buffer } from "node:buffer";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import { connect, type Socket } from "node:net";
import { networkInterfaces } from "node:os";
import type { Duplex } from "node:stream";
import { connect as connectTls } from "node:tls";
import { messageOf } from "../../../dsl/errors.ts";
import type { Env } from "../../base/env.ts";
import { type Blocked, blockedText } from "../../journal/blocked.ts";
import { endpointText, urlEndpoint } from "../../pack/manifest/endpoint.ts";
import { blockedHost } from "./blocked.ts";
import { dialable, isListed, isPublic, type Target } from "./hosts.ts";
import { splice } from "./sockets.ts";

export interface ProxyRules {
  listed: Target[];
  /** Names at which the engine itself was told to serve a turn, so their addresses are trusted. */
  trusted?: Target[];
  /** The engine's environment, which may name a proxy that this one must go through. */
  env: Env;
  onBlocked(blocked: Blocked): void;
}

const CONNECT_MS = 20_000;
const LONGEST_NAME = 253;

class Refusal extends Error {}

/** The result serves one connection. */
export function filteringProxy(rules: ProxyRules): (peer: Socket) => void {
  const server = createServer({ requestTimeout: 0 }, (asked, answer) => {
    forward(rules, asked, answer).catch((error) => {
      if (answer.headersSent) answer.destroy();
      else answer.writeHead(error instanceof Refusal ? 403 : 502).end(`${messageOf(error)}\n`);
    });
  });
  server.on("connect", (asked: IncomingMessage, peer: Duplex, head: Buffer) => {
    peer.on("error", () => peer.destroy());
    tunnel(rules, asked, peer, head).catch((error) => {
      const status = error instanceof Refusal ? "403 Forbidden" : "502 Bad Gateway";
      peer.end(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\n${messageOf(error)}\n`);
    });
  });
  return (peer) => server.emit("connection", peer);
}

async function tunnel(rules: ProxyRules, asked: IncomingMessage, peer: Duplex, head: Buffer) {
  const target = urlEndpoint(`https://${asked.url}`);
  const route = await routeTo(rules, target, "https");
  const server = route.proxy ? await through(route.proxy, target) : await dial(route, target.port);
  if (peer.destroyed) return server.destroy();
  peer.write("HTTP/1.1 200 OK\r\n\r\n");
  if (head.length > 0) server.write(head);
  splice(peer, server);
}

async function forward(rules: ProxyRules, asked: IncomingMessage, answer: ServerResponse) {
  const url = new URL(asked.url!);
  if (url.protocol !== "http:") throw new Error(`use CONNECT for ${url.protocol}`);
  const target = urlEndpoint(url);
  const route = await routeTo(rules, target, "http");
  const server = route.proxy ? await dialProxy(route.proxy) : await dial(route, target.port);
  answer.on("close", () => server.destroy());
  const { "proxy-connection": _, "proxy-authorization": __, ...headers } = asked.headers;
  const sent = request({
    createConnection: () => server,
    method: asked.method,
    path: route.proxy ? url.href : url.pathname + url.search,
    headers: { ...headers, host: url.host, connection: "close", ...loginTo(route.proxy) },
  }).on("error", () => answer.headersSent && answer.destroy());
  const [reply]: IncomingMessage[] = await once(asked.pipe(sent), "response");
  reply.on("error", () => answer.destroy());
  reply.pipe(answer.writeHead(reply.statusCode!, reply.headers));
}

interface Route {
  addresses: string[];
  proxy?: URL;
}

async function routeTo(rules: ProxyRules, target: Target, scheme: string): Promise<Route> {
  const { listed, trusted = [], env } = rules;
  const refuse = (address?: string): never => {
    const blocked = blockedHost(target, address);
    rules.onBlocked(blocked);
    throw new Refusal(`crucible: ${blockedText(blocked)}`);
  };
  if (target.host.length > LONGEST_NAME || !/^[\w.:-]+$/.test(target.host)) {
    throw new Refusal("that is no host name");
  }
  // Even a lookup would carry a message out, in the name.
  if (!isListed([...listed, ...trusted], target)) refuse();
  const proxy = outerProxy(env, scheme, target.host);
  // Behind a proxy, this machine may not be able to resolve outside names at all.
  const found = await lookup(target.host, { all: true, order: "ipv4first" })
    .then((all) => all.map(({ address }) => address), (error) => {
      if (proxy) return [];
      throw error;
    });
  if (isListed(trusted, target)) return { addresses: found };
  const own = Object.values(networkInterfaces()).flat().map((it) => it!.address);
  const addresses = dialable(listed, target.port, found, own);
  // An outer proxy chooses the address by itself, so there every one must pass.
  const refused = found.find((address) => !addresses.includes(address));
  if (refused && (proxy || addresses.length === 0)) refuse(refused);
  return { addresses, proxy: found.length === 0 || found.some(isPublic) ? proxy : undefined };
}

function outerProxy(env: Env, scheme: string, host: string): URL | undefined {
  const setting = (name: string) => env[`${name}_proxy`] || env[`${name}_proxy`.toUpperCase()];
  const direct = (setting("no") ?? "").toLowerCase().split(/[\s,]+/).filter(Boolean)
    .some((entry) => entry === "*" || `.${host}`.endsWith(`.${entry.replace(/^\*?\./, "")}`));
  const proxy = setting(scheme) || setting("all");
  if (!proxy || direct) return undefined;
  const url = new URL(proxy.includes("://") ? proxy : `http://${proxy}`);
  if (/^https?:$/.test(url.protocol)) return url;
  throw new Error(`a sandbox cannot go through a ${url.protocol} proxy; name an HTTP one`);
}

async function dial({ addresses: [host, ...others] }: Route, port: number): Promise<Socket> {
  const socket = connect({ host, port, allowHalfOpen: true, noDelay: true });
  return await connected(socket).catch((error) =>
    others.length > 0 ? dial({ addresses: others }, port) : Promise.reject(error)
  );
}

function dialProxy(proxy: URL): Promise<Socket> {
  const { host, port } = urlEndpoint(proxy);
  const secure = proxy.protocol === "https:";
  return connected(secure ? connectTls({ host, port, servername: host }) : connect({ host, port }));
}

async function connected(socket: Socket): Promise<Socket> {
  const timer = setTimeout(() => socket.destroy(new Error("the connection timed out")), CONNECT_MS);
  await once(socket, "connect").finally(() => clearTimeout(timer));
  return socket.on("error", () => socket.destroy());
}

async function through(proxy: URL, target: Target): Promise<Socket> {
  const socket = await dialProxy(proxy);
  const path = endpointText(target).replace(/(:\d+)?$/, `:${target.port}`);
  const headers = { host: path, ...loginTo(proxy) };
  const sent = request({ createConnection: () => socket, method: "CONNECT", path, headers }).end();
  const [{ statusCode }, , head] = await once(sent, "connect");
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`the proxy ${proxy.host} answered ${statusCode}`);
  }
  if (head.length > 0) socket.unshift(head);
  return socket;
}

function loginTo(proxy?: URL): Record<string, string> {
  if (!proxy?.username) return {};
  const login = [proxy.username, proxy.password].map(decodeURIComponent).join(":");
  return { "proxy-authorization": `Basic ${Buffer.from(login).toString("base64")}` };
}
