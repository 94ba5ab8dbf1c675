// How people, groups and teams are written in requests.

import * as z from "zod";
import type { Principal } from "../../base/auth_types.ts";

const LOGIN = /^[a-z0-9][a-z0-9._@+-]{0,127}$/;
const SLUG = /^[a-z0-9][a-z0-9-]{1,62}$/;
const GROUP = /^\P{C}{1,200}$/u;

const KINDS = new Map([
  ["user", LOGIN],
  ["team", SLUG],
  ["group", GROUP],
  ["email-domain", /^[a-z0-9][a-z0-9.-]{0,252}$/],
  ["group-prefix", GROUP],
  ["group-suffix", GROUP],
]);

export const loginName = z.string().toLowerCase()
  .regex(LOGIN, "must be up to 128 letters, digits and . _ @ + -, starting with a letter or digit");

export const teamSlug = z.string().toLowerCase()
  .regex(SLUG, "must be 2 to 63 letters, digits and hyphens");

export const slug = z.string().regex(
  SLUG,
  "must be 2 to 63 lower-case letters, digits and hyphens",
);

/** `<kind>:<name>`. A group keeps its case, which identity providers tell apart. */
function named(...kinds: string[]) {
  const forms = kinds.map((kind) => `${kind}:NAME`).join(", ");
  return z.string().overwrite((text) => text.startsWith("group") ? text : text.toLowerCase())
    .refine((text) => {
      const [, kind, name] = /^(.+?):(.*)$/s.exec(text) ?? [];
      return kinds.includes(kind) && KINDS.get(kind)!.test(name);
    }, `must be one of ${forms}`)
    .meta({ description: forms, examples: ["team:research"] });
}

export const ownerName = named("user", "team") as z.ZodType<Principal, string>;
export const granteeName = named("user", "team", "group") as z.ZodType<Principal, string>;
export const memberName = named(...KINDS.keys());

/** The login or slug of a principal. */
export function bareName(principal: string): string {
  return principal.slice(principal.indexOf(":") + 1);
}
