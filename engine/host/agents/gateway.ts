// Carries a confined turn's model calls. The turn holds a stand-in for each key, worth nothing once
// the turn ends, and the real one is put in its place here. Each call passes the meter.

import { messageOf } from "../../../dsl/errors.ts";
import type { Meter } from "./meter.ts";

/** A model's address and key. */
export interface Access {
  url: string;
  key: string;
}

/** Harnesses tell a subscription's token from an API key by how it starts. */
const KIND_OF_KEY = /^sk-ant-[a-z]+\d\d-/;
const OF_ONE_HOP = ["host", "connection", "keep-alive", "transfer-encoding", "accept-encoding"];

export class Gateway implements AsyncDisposable {
  readonly #routes = new Map<string, { origin: string; key: string }>();
  readonly #ended = new AbortController();
  readonly #server: Deno.HttpServer<Deno.NetAddr>;

  constructor(meter: Meter) {
    const { signal } = this.#ended;
    const options = { hostname: "127.0.0.1", port: 0, signal, onListen() {} };
    this.#server = Deno.serve(
      options,
      (request) => this.#carry(request, meter).catch((error) => refusal(502, messageOf(error))),
    );
  }

  get port(): number {
    return this.#server.addr.port;
  }

  /** What the turn is given in place of `real`. It reaches this gateway on the port `door`. */
  shield(real: Access, door: number): Access {
    const { origin, pathname, search } = new URL(real.url);
    const key = `${KIND_OF_KEY.exec(real.key)?.[0] ?? ""}crucible-${crypto.randomUUID()}`;
    this.#routes.set(key, { origin, key: real.key });
    return { url: `http://127.0.0.1:${door}${pathname.replace(/\/$/, "")}${search}`, key };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#ended.abort();
    await this.#server.finished;
  }

  async #carry(request: Request, meter: Meter): Promise<Response> {
    const headers = new Headers(request.headers);
    let origin: string | undefined;
    for (const name of ["authorization", "x-api-key", "api-key"]) {
      const given = headers.get(name)?.replace(/^bearer /i, "") ?? "";
      const route = this.#routes.get(given);
      if (!route || route.origin !== (origin ??= route.origin)) continue;
      headers.set(name, headers.get(name)!.replace(given, () => route.key));
    }
    // A key from the harness's own settings goes on as it is, if there is one place to send it.
    const origins = new Set(this.#routes.values().map((route) => route.origin));
    if (origins.size === 1) origin ??= [...origins][0];
    if (!origin) return refusal(401, "this is not the key that the turn was given");
    const { pathname, search } = new URL(request.url);
    const { method, body } = request;
    return await meter(
      new Request(origin + pathname + search, { method, headers, body }),
      async (call) => {
        const sent = new Headers(call.headers);
        for (const name of OF_ONE_HOP) sent.delete(name);
        // A redirect must not take the key to another host.
        const answer = await fetch(call.url, {
          method,
          headers: sent,
          body: call.body && await call.bytes(),
          redirect: "manual",
          signal: this.#ended.signal,
        });
        const kept = new Headers(answer.headers);
        for (const name of ["content-encoding", "content-length", ...OF_ONE_HOP]) kept.delete(name);
        return new Response(answer.body, { status: answer.status, headers: kept });
      },
    );
  }
}

function refusal(status: number, message: string): Response {
  return Response.json({ type: "error", error: { type: "api_error", message } }, { status });
}
