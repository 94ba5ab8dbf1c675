// What keeps another site's page from using a browser's session, or its place on the network.

import type { MiddlewareHandler } from "hono";
import type { Config } from "../../base/config.ts";
import { ApiError } from "../../base/errors.ts";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

const SAFE_HEADERS = {
  // The UI's pages set their own. Nothing else that is served may load or run anything.
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
};

export const safeHeaders: MiddlewareHandler = async (c, next) => {
  await next();
  for (const [name, value] of Object.entries(SAFE_HEADERS)) {
    if (!c.res.headers.has(name)) c.res.headers.set(name, value);
  }
};

/** `ownUrl` is where this process listens. */
export function sameSiteOnly(config: Config, ownUrl: string): MiddlewareHandler {
  const { publicUrl, allowedHosts, address } = config;
  const named = [ownUrl, publicUrl ?? ownUrl].map((url) => new URL(url).hostname);
  const own = isWildcard(address.hostname) ? Deno.networkInterfaces() : [];
  const addresses = own.map(({ address, family }) => family === "IPv6" ? `[${address}]` : address);
  const hosts = new Set([...LOOPBACK, ...named, ...addresses, ...allowedHosts.map(withoutPort)]);
  return async (c, next) => {
    const host = c.req.header("host") ?? new URL(c.req.url).host;
    if (!hosts.has(withoutPort(host))) {
      const fix = "set CONTROLLER_PUBLIC_URL or CONTROLLER_ALLOWED_HOSTS";
      throw new ApiError(
        421,
        `this controller does not answer for ${JSON.stringify(host)}; ${fix}`,
      );
    }
    const origin = c.req.header("origin");
    const isForeign = origin === undefined
      ? /^(cross|same)-site$/.test(c.req.header("sec-fetch-site") ?? "")
      : origin !== publicUrl && URL.parse(origin)?.host !== host;
    const followsLink = c.req.method === "GET" && c.req.header("sec-fetch-mode") === "navigate" &&
      !c.req.path.startsWith("/api/");
    if (isForeign && !followsLink) throw new ApiError(403, "requests from other sites are refused");
    await next();
  };
}

export function isWildcard(hostname: string): boolean {
  return hostname === "0.0.0.0" || hostname === "::";
}

function withoutPort(host: string): string {
  return host.toLowerCase().replace(/:\d+$/, "");
}
