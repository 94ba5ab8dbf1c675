// An operation's input, gathered from a request's path, query, headers and body.

import type { HonoRequest } from "hono";
import * as z from "zod";
import { messageOf } from "../../../dsl/errors.ts";
import { isObject, objectOf, own } from "../../../dsl/json.ts";
import { limited } from "../../base/archives.ts";
import { ApiError, tooLarge } from "../../base/errors.ts";
import { type Operation, usesQuery } from "../operations/operation.ts";

const MAX_JSON_BYTES = 4 << 20;

export async function readInput(entry: Operation, request: HonoRequest): Promise<unknown> {
  const typed = (field: string, texts: string[]) =>
    [field, fromText(own(entry.input.shape, field), texts)] as const;
  const headers = Object.entries(entry.headers ?? {}).flatMap(([field, name]) => {
    const text = request.header(name);
    return text ? [typed(field, [text])] : [];
  });
  const fields = usesQuery(entry)
    ? Object.entries(request.queries()).map(([field, texts = []]) => typed(field, texts))
    : Object.entries(await jsonBody(request.raw));
  const path = Object.entries(request.param() as Record<string, string>)
    .map(([field, text]) => typed(field, [text]));
  return objectOf([...fields, ...headers, ...path]);
}

/** A body that declares itself too large is refused before any of it is read. */
export function limitedBody(request: Request, limit: number): ReadableStream<Uint8Array> {
  if (Number(request.headers.get("content-length")) > limit) throw tooLarge("the body", limit);
  return limited(request.body ?? new Blob().stream(), limit, "the body");
}

export async function jsonBody(request: Request): Promise<object> {
  const text = await new Response(limitedBody(request, MAX_JSON_BYTES)).text();
  let body;
  try {
    body = JSON.parse(text.trim() || "{}");
  } catch (error) {
    // The parser quotes the text around the fault, which may be a secret's value.
    const fault = messageOf(error).replace(/, (\.\.\.)?".*/s, "");
    throw new ApiError(400, `the body is not JSON: ${fault}`);
  }
  if (isObject(body)) return body;
  throw new ApiError(400, "the body must be a JSON object");
}

/** A list is a repeated field, or one with commas. What does not convert is left to the schema. */
function fromText(schema: unknown, texts: string[]): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) {
    return fromText(schema.unwrap(), texts);
  }
  if (schema instanceof z.ZodArray) {
    return (texts.length > 1 ? texts : texts[0].split(",")).filter(Boolean);
  }
  const text = texts.at(-1)!;
  if (schema instanceof z.ZodNumber && /^-?\d+(\.\d+)?$/.test(text)) return Number(text);
  return schema instanceof z.ZodBoolean && /^(true|false)$/.test(text) ? text === "true" : text;
}
