import { messageOf, UserError } from "../../../dsl/errors.ts";
import type { Config } from "../../base/config.ts";
import { isWildcard } from "./guards.ts";

const DRAIN_MS = 10_000;

/** Disposing lets the requests in flight finish, within a limit. */
export function listen(
  address: Config["address"],
  handler: (request: Request) => Response | Promise<Response>,
): { url: string } & AsyncDisposable {
  let server: Deno.HttpServer<Deno.NetAddr>;
  try {
    server = Deno.serve({ ...address, onListen() {} }, handler);
  } catch (error) {
    const place = `${address.hostname}:${address.port}`;
    throw new UserError(`cannot listen on ${place}: ${messageOf(error)}; choose another address`);
  }
  return {
    url: localUrl({ ...address, port: server.addr.port }),
    async [Symbol.asyncDispose]() {
      const late = Promise.withResolvers<void>();
      const timer = setTimeout(late.resolve, DRAIN_MS);
      await Promise.race([server.shutdown(), late.promise]);
      clearTimeout(timer);
    },
  };
}

/** How this host reaches an address that it listens on. */
export function localUrl({ hostname, port }: Config["address"]): string {
  const host = isWildcard(hostname) ? "127.0.0.1" : hostname;
  return `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
}
