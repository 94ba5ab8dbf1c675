// The vocabulary that the sections are written in. Every key takes its description first, since
// editors and the manual both show it.

import * as z from "zod/mini";
import { parseDuration } from "../../../../dsl/duration.ts";
import { messageOf } from "../../../../dsl/errors.ts";
import { isObject, objectOf } from "../../../../dsl/json.ts";

type Schema = z.core.$ZodType;

function described<T extends Schema>(description: string, schema: T): T {
  z.globalRegistry.add(schema, { description });
  return schema;
}

export function required<T extends Schema>(description: string, type: T): T {
  return described(description, z.clone(type));
}

export function optional<T extends Schema>(description: string, type: T): z.ZodMiniOptional<T> {
  return described(description, z.optional(type));
}

/** A key with a default, which is written as the manifest would write it. */
export function preset<T extends Schema>(
  description: string,
  type: T,
  value: z.input<T>,
): z.ZodMiniPrefault<T> {
  return described(description, z.prefault(type, value));
}

/** A table that is there, with its keys' defaults, even when the manifest leaves it out. */
export function section<S extends z.core.$ZodShape>(description: string, shape: S) {
  const table = z.strictObject(shape);
  return preset(description, table, {} as z.input<typeof table>);
}

export function flag(description: string, value = false) {
  return preset(description, z.boolean(), value);
}

export function list<T extends Schema>(description: string, item: T) {
  return preset(description, z.array(item), []);
}

/** A table of user-chosen keys. `z.record` would drop `__proto__` and move `2` before `b`. */
export function map<T extends Schema>(description: string, value: T, key: Key = z.string()) {
  const toMap = z.transform((table: unknown) =>
    (isObject(table) ? new Map(Object.entries(table)) : table) as Map<string, z.input<T>>
  );
  const toRecord = z.transform((entries: Map<string, z.output<T>>) => objectOf(entries));
  return preset(description, z.pipe(z.pipe(toMap, z.map(key, value)), toRecord), {});
}
type Key = z.ZodMiniString<string>;

/** `rule` completes the sentence "<key> ...", as in "must be a port". */
export function matching(pattern: RegExp, rule: string): Key {
  return z.string().check(z.regex(pattern, rule));
}

export const string = z.string();
export const text = matching(/\S/, "must not be blank");
export const count = z.int().check(z.gte(0));
export const positiveCount = z.int().check(z.gte(1));
export const amount = z.number().check(z.gte(0));
export const freeForm = z.record(z.string(), z.unknown());
export const variable = matching(/^[A-Za-z_]\w*$/, "must be an environment variable's name");
export const envName = matching(/^[^=\0]+$/, "must be an environment variable's name");
export const repoSlug = matching(/^[\w.-]+\/[\w.-]+$/, "must be written owner/repo");
export const fileName = matching(/^(?!\.\.?$)[^/]+$/, "must be a bare name, without a folder");
export const toolName = matching(/^[a-z0-9_-]{1,64}$/, "must be 1 to 64 of a-z, 0-9, _ and -");

/** A path that cannot leave the folder it is relative to. */
export const innerPath = matching(
  /^(?!\/)(?!(.*\/)?\.\.(\/|$)).+$/,
  'must be a relative path without ".."',
);

/** Seconds, once loaded. */
export const duration = z.pipe(
  z.union([z.string(), z.number()]),
  z.transform((input: string | number, context) => {
    try {
      return parseDuration(String(input));
    } catch (error) {
      context.issues.push({ code: "custom", input, message: messageOf(error) });
      return z.NEVER;
    }
  }),
);

export function envList(whose: string) {
  return optional(
    `Edition 2: the variables that ${whose} get. \`"NAME?"\` may be unset.`,
    z.array(matching(/^[A-Za-z_]\w*\??$/, 'must be a variable\'s name, as "NAME" or "NAME?"')),
  );
}
