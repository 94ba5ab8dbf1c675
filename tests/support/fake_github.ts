// A GitHub API on loopback. It checks the token, pages, rate-limits and fails as GitHub does;
// a test adds the routes it needs with `on`, whose replies are typed by Octokit's own types.

import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import type { RestEndpointMethodTypes as Api } from "@octokit/rest";

type Some<T> = T extends object ? { [K in keyof T]?: Some<T[K]> } : T;

/** Any part of the reply that GitHub documents for `octokit.rest.<Scope>.<Method>`. */
export type Reply<Scope extends keyof Api, Method extends keyof Api[Scope]> =
  Api[Scope][Method] extends { response: { data: infer Data } } ? Some<Data> : never;

export interface Call {
  method: string;
  url: URL;
  params: Record<string, string>;
  body?: Record<string, unknown>;
}

type Handler<T> = (call: Call) => T | Response | undefined | Promise<T | Response | undefined>;

export function refusal(status: number, message: string, headers: HeadersInit = {}): Response {
  const body = {
    message,
    documentation_url: "https://docs.github.com/rest",
    status: String(status),
  };
  return Response.json(body, { status, headers });
}

export class FakeGitHub {
  readonly token = "ghp_fakeTokenForTests0123456789";
  /** Every request that was answered, refused ones too. */
  readonly calls: Call[] = [];
  /** How many of them were answered "not modified", which costs nothing of the rate limit. */
  notModified = 0;
  readonly #routes: { method: string; pattern: URLPattern; handler: Handler<unknown> }[] = [];
  readonly #faults: { route: RegExp; reply: () => Response }[] = [];
  readonly #server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request) => this.serve(request),
  );
  readonly url = `http://127.0.0.1:${this.#server.addr.port}`;
  /** Points Crucible at this server. */
  readonly env = { GITHUB_API_URL: this.url, GITHUB_TOKEN: this.token };

  /**
   * Serves `route`, such as "GET /repos/:owner/:repo/issues/:number". A list is paged, nothing is
   * a 404, and a Response is sent as it is. A later route beats an earlier one.
   */
  on<T>(route: string, handler: Handler<T>): this {
    const [method, pathname] = route.split(" ");
    this.#routes.unshift({ method, pattern: new URLPattern({ pathname }), handler });
    return this;
  }

  /** Serves a repository's files, at every ref. */
  files(repo: string, files: Record<string, string>): this {
    return this.on<Reply<"repos", "getContent">>(
      `GET /repos/${repo}/contents/:path+`,
      ({ params: { path } }) =>
        path in files
          ? {
            type: "file",
            path,
            encoding: "base64",
            content: Buffer.from(files[path]).toString("base64"),
          }
          : undefined,
    );
  }

  /** Fails the next request whose "METHOD /path" matches. */
  failOnce(status: number, route = /./): void {
    this.#faults.push({ route, reply: () => refusal(status, "Server Error") });
  }

  /** Refuses the next matching request, with a limit that lifts in `seconds`. */
  limitOnce(kind: "primary" | "secondary", seconds: number, route = /./): void {
    const reset = String(Math.floor(Date.now() / 1000) + seconds);
    const reply = () =>
      kind === "primary"
        ? refusal(403, "API rate limit exceeded", {
          "x-ratelimit-remaining": "0",
          "x-ratelimit-reset": reset,
        })
        : refusal(429, "You have exceeded a secondary rate limit", {
          "retry-after": String(seconds),
        });
    this.#faults.push({ route, reply });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#server.shutdown();
  }

  protected async serve(request: Request): Promise<Response> {
    const { method } = request;
    const url = new URL(request.url);
    const text = await request.text();
    const route = this.#routes.find((route) => route.method === method && route.pattern.test(url));
    const groups = Object.entries(route?.pattern.exec(url)?.pathname.groups ?? {});
    const params = Object.fromEntries(
      groups.map(([name, value]) => [name, decodeURIComponent(value!)]),
    );
    const call = { method, url, params, body: text ? JSON.parse(text) : undefined };
    this.calls.push(call);

    const fault = this.#faults.findIndex(({ route }) => route.test(`${method} ${url.pathname}`));
    if (fault >= 0) return this.#faults.splice(fault, 1)[0].reply();
    const token = request.headers.get("authorization")?.replace(/^(token|bearer) /i, "");
    if (token && token !== this.token) return refusal(401, "Bad credentials");
    if (!token && !["GET", "HEAD"].includes(method)) return refusal(401, "Requires authentication");

    const reply = await route?.handler(call);
    if (reply instanceof Response) return reply;
    if (reply === undefined) return refusal(404, "Not Found");
    const status = method === "POST" ? 201 : 200;
    const response = Array.isArray(reply) ? page(url, reply) : Response.json(reply, { status });
    const etag = `W/"${createHash("sha256").update(await response.clone().text()).digest("hex")}"`;
    response.headers.set("etag", etag);
    if (request.headers.get("if-none-match") !== etag) return response;
    this.notModified++;
    return new Response(null, { status: 304, headers: { etag } });
  }
}

/** One page of `items` with its Link header. `wrap` is for lists that come inside an object. */
export function page<T>(url: URL, items: T[], wrap = (slice: T[]): unknown => slice): Response {
  const size = Math.min(100, Number(url.searchParams.get("per_page") ?? 30));
  const number = Number(url.searchParams.get("page") ?? 1);
  const next = new URL(url);
  next.searchParams.set("page", String(number + 1));
  const headers = { ...number * size < items.length && { link: `<${next}>; rel="next"` } };
  return Response.json(wrap(items.slice((number - 1) * size, number * size)), { headers });
}
