import * as z from "zod";
import { HARNESSES } from "../../../dsl/plan/types.ts";
import { audit } from "../../access/audit.ts";
import { slug } from "../../access/teams/names.ts";
import type { Resource } from "../../base/auth_types.ts";
import type { Context } from "../../base/context.ts";
import { ApiError, invalid, present } from "../../base/errors.ts";
import { bindableSecret } from "../secrets/rights.ts";
import type { Database } from "../../base/store/database.ts";
import { assignments, json, type Sql, sql, values } from "../../base/store/sql.ts";
import { ownerOfNew } from "../../access/teams/ownership.ts";
import { harnessesFor, protocolFor } from "./fit.ts";
import { PROTOCOLS, type Provider, PROVIDER_KINDS, ROLES } from "./types.ts";
import { secretResource } from "../secrets/registry.ts";

export const modelName = z.string().regex(/^\S{1,128}$/, "must be 1 to 128 characters, no spaces");
const rate = z.number().nonnegative();

export const providerInput = z.strictObject({
  id: slug.describe("what launches and defaults call it").meta({ examples: ["anthropic"] }),
  kind: z.enum(PROVIDER_KINDS).describe("whose API it is"),
  display_name: z.string().max(100).optional().describe("its name in forms"),
  models: z.array(modelName).max(100).default([]).describe("models to suggest"),
  default_model: modelName.optional().describe("the model, unless another is named"),
  secret_name: z.string().optional().describe("the secret with its key; none for the run's login"),
  secret_owner: z.string().optional().describe("that secret's owner, if it is not you"),
  endpoint: z.string().max(512).optional().describe("the URL of a custom provider"),
  protocol: z.enum(PROTOCOLS).optional().describe("what a custom provider speaks"),
  harness: z.enum(HARNESSES).optional().describe("the only harness that may use it"),
  price: z.strictObject({
    input: rate,
    output: rate,
    cache_read: rate.optional(),
    cache_write: rate.optional(),
  }).optional().describe("dollars per million tokens, for a model of unknown price"),
  enabled: z.boolean().default(true).describe("whether new work may use it"),
});

type Input = z.output<typeof providerInput>;

export async function readProviders(db: Database, where: Sql, limit?: number): Promise<Provider[]> {
  const rows = await db.rows<Provider>(sql`
    select p.*, s.name as secret_name, s.owner as secret_owner
    from (select * from providers where ${where} order by id limit ${limit}) p
    left join secrets s on s.id = secret_id order by p.id`);
  return rows.map((row) => ({ ...row, roles: ROLES.filter((role) => protocolFor(row, role)) }));
}

export async function findProvider(db: Database, id: string): Promise<Provider> {
  const [provider] = await readProviders(db, sql`id = ${id}`);
  return present(provider, "model_provider", id);
}

export function providerResource({ id, owner }: Pick<Provider, "id" | "owner">): Resource {
  return { type: "model_provider", id, owner };
}

/** Whoever answers as the model steers the agent, and an ambient login is the platform's. */
export function choosesHostCode({ endpoint, secret_name }: Input): boolean {
  return endpoint !== undefined || secret_name === undefined;
}

/** Creates it, or replaces the whole of `before`. */
export async function saveProvider(context: Context, input: Input, before?: Provider) {
  const { db } = context;
  const { id, kind } = input;

  check(input);
  const row = {
    display_name: input.display_name ?? id,
    kind,
    models: input.models,
    default_model: input.default_model ?? null,
    ...await chooseKey(context, input, before),
    endpoint: input.endpoint ?? null,
    protocol: input.protocol ?? null,
    harness: input.harness ?? null,
    price: json(input.price),
    enabled: input.enabled,
    updated_at: sql`now()`,
  };
  const owner = await ownerOfNew(context);
  const write = before
    ? sql`update providers set ${assignments(row)} where id = ${id}`
    : sql`insert into providers ${values({ ...row, id, owner })} on conflict do nothing`;
  return db.transaction(async () => {
    if (!await db.row(sql`${write} returning id`) && !before) {
      throw new ApiError(409, `there is already a provider "${id}"`);
    }
    const after = await findProvider(db, id);
    const action = before ? "model_provider:update" : "model_provider:create";
    await audit(context, { action, resource: providerResource(after), before, after });
    return after;
  });
}

function check(input: Input): void {
  const { kind, endpoint, harness } = input;
  for (const field of ["endpoint", "protocol"] as const) {
    if ((kind === "custom") === (input[field] !== undefined)) continue;
    const rule = kind === "custom" ? "a custom provider needs" : "only a custom provider takes";
    throw invalid(field, `${rule} its own ${field}`);
  }
  if (
    endpoint !== undefined && !(/^https?:\/\/[^\s@]+$/.test(endpoint) && URL.canParse(endpoint))
  ) {
    throw invalid("endpoint", "the endpoint must be an http or https URL without a login");
  }
  if (harness && !harnessesFor(input).includes(harness)) {
    const able = harnessesFor(input).join(", ") || "no harness";
    throw invalid("harness", `${harness} cannot use this provider; ${able} can`);
  }
  if (kind === "vertex" && input.secret_name) {
    throw invalid("secret_name", "Vertex takes no key: runs use their own Google credentials");
  }
}

/** Sending a key somewhere new takes the right to bind it. */
async function chooseKey(
  context: Context,
  input: Input,
  before?: Provider,
): Promise<Pick<Provider, "secret_id" | "keyed_by">> {
  if (input.secret_name === undefined) return { secret_id: null, keyed_by: null };
  const same = input.secret_name === before?.secret_name ? before.secret_owner : null;
  const owner = input.secret_owner ?? same ?? context.caller.principal;
  const unchanged = owner === same && input.kind === before?.kind &&
    (input.endpoint ?? null) === before.endpoint;
  if (unchanged) return { secret_id: before.secret_id, keyed_by: before.keyed_by };
  const secret = await bindableSecret(context, input.secret_name, owner);
  const { id, name, kind } = secret;
  if (kind !== "inference_api_key" && kind !== "opaque") {
    throw invalid("secret_name", `"${name}" holds a ${kind}, not an API key`);
  }
  const { actor } = context.caller;
  for (const holder of [actor, before?.owner ?? await ownerOfNew(context)]) {
    const isGranted = await context.access.isGranted(holder, "secret:bind", secretResource(secret));
    if (isGranted) return { secret_id: id, keyed_by: actor };
  }
  throw invalid("secret_name", `${secret.owner} has not shared "${name}" with you`);
}
