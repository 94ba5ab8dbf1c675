// The controller's API, called as the signed-in person or as the team they have switched to.

import type { ErrorReply } from "../../controller/api/types.ts";
import { type Query, withQuery } from "./location.ts";
import { remembered, Store } from "./store.ts";

/** The team being acted as, or "" for the person. */
export const team = remembered("team");
export const connection = new Store<"up" | "lost" | "signed-out">("up");
/** Counts the changes that this page has made. Whatever is on show loads again after one. */
export const changes = new Store(0);

/** What a proxy answers while the controller is away. */
const GATEWAY_STATUSES = [502, 503, 504];

export class ApiFailure extends Error {
  /** `status` is 0 if there was no answer. */
  constructor(readonly status: number, readonly reply: ErrorReply) {
    super(reply.error);
  }

  /** Whether the same request may well succeed later. */
  get isPassing(): boolean {
    return this.status === 0 || this.status >= 500;
  }
}

export function asFailure(error: unknown): ApiFailure {
  if (error instanceof ApiFailure) return error;
  return new ApiFailure(0, { error: error instanceof Error ? error.message : String(error) });
}

interface Options {
  query?: Query;
  /** A Blob goes as it is, anything else as JSON. */
  body?: unknown;
  signal?: AbortSignal;
}

/** `path` is under /api. Throws an ApiFailure unless the reply is a success. */
export async function send(
  method: string,
  path: string,
  { query, body, signal }: Options = {},
): Promise<Response> {
  const response = await fetch(withQuery(`/api${path}`, query), {
    method,
    signal,
    headers: team.value ? { "x-crucible-act-as": `team:${team.value}` } : {},
    body: body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => signal?.throwIfAborted());
  const reply = response?.ok ? undefined : await response?.json().catch(() => undefined);
  if (!response || (GATEWAY_STATUSES.includes(response.status) && !reply?.error)) {
    connection.set("lost");
    throw new ApiFailure(0, { error: "the controller does not answer" });
  }
  connection.set(response.status === 401 ? "signed-out" : "up");
  if (response.ok) return response;
  const error = `the controller answered ${response.status}`;
  throw new ApiFailure(response.status, { error, ...reply });
}

async function change<T>(method: string, path: string, options: Options): Promise<T> {
  const reply = await (await send(method, path, options)).json();
  changes.set(changes.value + 1);
  return reply;
}

export const api = {
  get: async <T>(path: string, query?: Query, signal?: AbortSignal): Promise<T> =>
    await (await send("GET", path, { query, signal })).json(),
  post: <T>(path: string, body: unknown = {}): Promise<T> => change("POST", path, { body }),
  put: <T>(path: string, body: unknown, query?: Query): Promise<T> =>
    change("PUT", path, { body, query }),
  delete: <T>(path: string, query?: Query): Promise<T> => change("DELETE", path, { query }),
};
