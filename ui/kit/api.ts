// The controller's API, called as the signed-in person or as the team they have switched to.

import type { ErrorReply, Input, Path, Reply, Route } from "../../controller/api/types.ts";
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

/** The input may be left out if none of it is required. */
export type Given<R extends Route, Rest extends unknown[] = [], Or = never> =
  Record<never, never> extends Input<R> ? [input?: Input<R> | Or, ...Rest]
    : [input: Input<R> | Or, ...Rest];

export type Get<P extends Path<"GET">> = `GET ${P}`;

interface Options {
  upload?: Blob;
  signal?: AbortSignal;
}

/** Gives the address, and the fields that it has no place for. */
function fill(path: string, input: Query = {}): [string, Query] {
  const rest = { ...input };
  const filled = path.replace(/\{(\w+)\}/g, (_, name) => {
    delete rest[name];
    return encodeURIComponent(`${input[name]}`.toWellFormed());
  });
  return [`/api${filled}`, rest];
}

/** For a link, a download or a picture. */
export function apiUrl<P extends Path<"GET">>(path: P, ...[input]: Given<Get<P>>): string {
  return withQuery(...fill(path, input as Query));
}

/** The bare reply, for what is not JSON. Throws an ApiFailure unless it is a success. */
export function send<R extends Route>(
  route: R,
  input: Input<R>,
  { upload, signal }: Options = {},
): Promise<Response> {
  const [method, path] = route.split(" ");
  const [url, rest] = fill(path, input as Query);
  return upload || method === "GET" || method === "DELETE"
    ? request(withQuery(url, rest), { method, signal, body: upload })
    : request(url, { method, signal, body: JSON.stringify(rest) });
}

/** `url` comes from `apiUrl`. */
export async function request(url: string, init: RequestInit): Promise<Response> {
  const response = await fetch(url, {
    ...init,
    headers: team.value ? { "x-crucible-act-as": `team:${team.value}` } : {},
  }).catch(() => init.signal?.throwIfAborted());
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

function caller<Method extends "GET" | "POST" | "PUT" | "DELETE">(method: Method) {
  return async <P extends Path<Method>>(
    path: P,
    ...[input, options]: Given<`${Method} ${P}` & Route, [options?: Options]>
  ): Promise<Reply<`${Method} ${P}` & Route>> => {
    const reply = await (await send(`${method} ${path}` as Route, input as never, options)).json();
    if (method !== "GET") changes.set(changes.value + 1);
    return reply;
  };
}

/** `api.put("/teams/{id}", { id, name })`. The operation table gives paths, inputs and replies. */
export const api = {
  get: caller("GET"),
  post: caller("POST"),
  put: caller("PUT"),
  delete: caller("DELETE"),
};
