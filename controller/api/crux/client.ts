// Calls the operations of a controller over HTTP.

import { UserError } from "../../../dsl/errors.ts";
import { Unreachable } from "../../../engine/runtime/evidence/client.ts";
import { rootCause } from "../../../engine/base/http/retry.ts";
import { ApiError, type ErrorReply, invalid } from "../../base/errors.ts";
import { type Operation, pathFields, usesQuery } from "../operations/operation.ts";
import type { Settings } from "./settings.ts";

export type Input = Record<string, unknown>;

/** Gives the JSON reply, or the `Response` of an operation that `produces` something else. */
export type Call = (
  entry: Operation,
  input: Input,
  options?: { body?: BodyInit; signal?: AbortSignal },
) => Promise<unknown>;

const TOKEN_HELP = "Set CONTROLLER_API_TOKEN, or api_token in ~/.config/crux/config.toml, to an " +
  "API key. `crucible serve login-link` on the controller's host signs you in to make one.";

const VERSION = { method: "GET", path: "/version" } as const;

export function httpClient(settings: Settings): Call {
  const unreachable = (error: unknown) => {
    throw new Unreachable(
      `cannot reach a controller at ${settings.url}: ${rootCause(error)}\n` +
        "Start one with `crucible serve`, or name another with --url or CONTROLLER_URL.",
    );
  };
  let isKnown = false;
  /** Any server can answer 200, and none but a controller is to be sent a pack or a secret. */
  async function checkServer(signal?: AbortSignal): Promise<void> {
    const response = await fetch(requestFor(settings, VERSION, {}, { signal })).catch(unreachable);
    const reply = jsonIn(await response.text().catch(unreachable));
    const { contract_version, rule } = (reply ?? {}) as Record<string, unknown>;
    // A run's token may not ask for the version, and is told so as only a controller would.
    isKnown = (response.ok ? contract_version : rule) !== undefined;
    if (!isKnown) throw refusal(settings, response, response.ok ? undefined : reply);
  }
  return async (entry, input, options = {}) => {
    const request = requestFor(settings, entry, input, options);
    if (!isKnown) await checkServer(options.signal);
    const response = await fetch(request).catch(unreachable);
    if (response.ok && entry.produces) return response;
    const reply = jsonIn(await response.text().catch(unreachable));
    if (response.ok && reply !== undefined) return reply;
    throw refusal(settings, response, reply);
  };
}

function requestFor(
  { url, token, actAs }: Settings,
  entry: Pick<Operation, "method" | "path" | "upload">,
  input: Input,
  { body, signal }: { body?: BodyInit; signal?: AbortSignal },
): Request {
  const path = entry.path.replace(/\{(\w+)\}/g, (_, name) => segment(name, input[name]));
  const target = new URL(`${url}/api${path}`);
  const others = Object.entries(input)
    .filter(([name, value]) => value !== undefined && !pathFields(entry).includes(name));
  if (!usesQuery(entry)) body = JSON.stringify(Object.fromEntries(others));
  else {
    for (const [name, value] of others) {
      for (const item of [value].flat()) target.searchParams.append(name, String(item));
    }
  }
  const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
  if (actAs) headers.set("x-crucible-act-as", encodeURI(actAs));
  if (body) headers.set("content-type", entry.upload?.type ?? "application/json");
  return new Request(target, { method: entry.method, headers, body, signal, redirect: "manual" });
}

function segment(name: string, value: unknown): string {
  if (value === undefined) throw invalid(name, `${name}: is required`);
  // A URL would take any of these as a step to another route.
  if (/^\.{0,2}$/.test(String(value))) throw invalid(name, `${name}: cannot be "${value}"`);
  return encodeURIComponent(String(value));
}

function jsonIn(text: string): unknown {
  try {
    return text ? JSON.parse(text) : null;
  } catch {
    return undefined;
  }
}

function refusal({ url, token }: Settings, { status, headers }: Response, reply: unknown): Error {
  const { error, ...details } = (reply ?? {}) as Partial<ErrorReply>;
  if (typeof error === "string") {
    if (status !== 401) return new ApiError(status, error, details);
    return new ApiError(status, `${token ? error : "no API token is set"}\n${TOKEN_HELP}`);
  }
  const moved = headers.get("location");
  return new (status >= 500 ? Unreachable : UserError)(
    `${url} answered ${status}, and not as a controller does` +
      (moved ? `: it redirects to ${moved}` : ""),
  );
}
