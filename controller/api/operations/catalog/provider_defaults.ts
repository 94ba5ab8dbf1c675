// The providers that work gets when its launch names none.

import * as z from "zod";
import type { Context } from "../../../base/context.ts";
import { ApiError, invalid, present } from "../../../base/errors.ts";
import { operation } from "../operation.ts";
import { columns, tableText } from "../support.ts";
import type { Playbook } from "../../../base/pack_types.ts";
import { isRepositoryName, repoDomain } from "../../../catalog/secrets/scope.ts";
import { sql, values } from "../../../base/store/sql.ts";
import { unfit } from "../../../catalog/providers/fit.ts";
import { findProvider, modelName, readProviders } from "../../../catalog/providers/registry.ts";
import {
  type DispatchDefault,
  type ProviderChoices,
  ROLES,
  WORKLOAD_CLASSES,
} from "../../../catalog/providers/types.ts";
import { defaultAudience, withheld } from "../../../catalog/providers/rights.ts";
import { recordDefault, removeDefault } from "../../../catalog/providers/defaults.ts";

const key = z.strictObject({
  scope_kind: z.enum(["platform", "domain"]).default("platform").describe("where it applies"),
  scope_ref: z.string().max(200).toLowerCase().default("")
    .describe("a domain: a playbook's id, or OWNER/REPOSITORY"),
  workload_class: z.enum(WORKLOAD_CLASSES).default("playbook").describe("which lane it is for"),
  role: z.enum(ROLES).default("agent").describe("what the model does"),
});

const setting = key.extend({
  provider: z.string().describe("the provider's id").meta({ examples: ["anthropic"] }),
  model: modelName.optional().describe("in place of the provider's default"),
  fallback_provider: z.string().optional().describe("serves when the provider cannot"),
  fallback_model: modelName.optional().describe("in place of the fallback's default"),
});

const cells = (it: DispatchDefault) => [
  it.scope_ref || "platform",
  it.workload_class,
  it.role,
  it.provider,
  it.model,
  it.fallback_provider,
];

async function check(context: Context, it: z.output<typeof setting>): Promise<void> {
  const { db } = context;
  if ((it.scope_kind === "domain") !== Boolean(it.scope_ref)) {
    throw invalid("scope_ref", "a domain's default needs a scope_ref, and the platform's has none");
  }
  const { scope_ref: ref } = it;
  const playbook = await db.row(sql`select from playbooks where id = ${ref}`);
  if (ref && !playbook && !isRepositoryName(ref)) {
    throw invalid("scope_ref", `"${ref}" is neither a playbook's id nor OWNER/REPOSITORY`);
  }
  if (it.role === "decision" && it.workload_class !== "playbook") {
    throw invalid("role", "only playbooks have a decision role");
  }
  if (it.fallback_model && !it.fallback_provider) {
    throw invalid("fallback_model", "fallback_model needs fallback_provider");
  }
  for (const prefix of ["", "fallback_"] as const) {
    const id = it[`${prefix}provider`];
    if (id === undefined) continue;
    const provider = await findProvider(db, id);
    const why = unfit(provider, it.role, it[`${prefix}model`]) ??
      await withheld(context, provider, [await defaultAudience(context, it)]);
    if (why) throw invalid(`${prefix}provider`, why);
  }
}

/** A domain's name is a playbook's or a repository's, which may be another team's business. */
async function inSight({ db, access, caller }: Context, defaults: DispatchDefault[]) {
  const setsThem = await access.decide(caller, "platform:update", { type: "platform" });
  if (setsThem.allowed) return defaults;
  const playbooks = await db.rows<Pick<Playbook, "id" | "source">>(
    sql`select id, source from playbooks where ${await access.visible(caller, "playbook")}`,
  );
  const domains = new Set(
    playbooks.flatMap(({ id, source }) => "repo" in source ? [id, repoDomain(source.repo)] : id),
  );
  return defaults.filter(({ scope_ref }) => !scope_ref || domains.has(scope_ref));
}

/** Unasked, one default takes another's place only if no fallback is lost by it. */
function refuseReplacing(before: DispatchDefault, isLoss: boolean, replace?: boolean): void {
  if (replace ?? !isLoss) return;
  const fallback = before.fallback_provider
    ? `, with the fallback ${before.fallback_provider}`
    : "";
  const message = `that default is ${before.provider} already${fallback}`;
  throw new ApiError(409, `${message}; change it there, or ask to replace it`);
}

export const DEFAULT_OPERATIONS = [
  operation({
    name: "get_provider_choices",
    summary: "Show the providers that a launch may name, and the defaults",
    route: "GET /config/providers",
    action: "model_provider:list",
    async handler(context): Promise<ProviderChoices> {
      const { db, access, caller } = context;
      const visible = await access.visible(caller, "model_provider");
      const mine = sql`(select id from providers where ${visible})`;
      const defaults = await db.rows<DispatchDefault>(sql`
        select * from dispatch_defaults
        where provider in ${mine} and (fallback_provider is null or fallback_provider in ${mine})
        order by scope_ref, workload_class, role`);
      return {
        providers: await readProviders(db, sql`enabled and (${visible})`),
        defaults: await inSight(context, defaults),
      };
    },
    command: {
      name: "dispatch-defaults",
      text: ({ defaults }) =>
        tableText(["SCOPE", "CLASS", "ROLE", "PROVIDER", "MODEL", "FALLBACK"], defaults.map(cells)),
    },
  }),
  operation({
    name: "set_dispatch_default",
    summary: "Set the default provider of a role, for the platform or a domain",
    route: "PUT /config/dispatch-defaults",
    input: setting.extend({
      replace: z.boolean().optional()
        .describe("take the place of one that is set (default: unless its fallback would be lost)"),
    }),
    action: "platform:update",
    handler: (context, { replace, ...input }) =>
      context.db.exclusively("dispatch_defaults", async () => {
        await check(context, input);
        const before = await removeDefault(context.db, input);
        const isLoss = Boolean(before?.fallback_provider && !input.fallback_provider);
        if (before) refuseReplacing(before, isLoss, replace);
        const [after] = await context.db.rows<DispatchDefault>(
          sql`insert into dispatch_defaults ${values(input)} returning *`,
        );
        await recordDefault(context, before, after);
        return after;
      }),
    command: { name: "dispatch-default-set", mcp: false, text: (it) => columns([cells(it)]) },
  }),
  operation({
    name: "clear_dispatch_default",
    summary: "Remove a default provider",
    route: "DELETE /config/dispatch-defaults",
    input: key,
    action: "platform:update",
    handler: (context, input) =>
      context.db.transaction(async () => {
        const before = present(await removeDefault(context.db, input), "such default");
        await recordDefault(context, before);
        return before;
      }),
    command: { name: "dispatch-default-clear", mcp: false, text: () => "cleared" },
  }),
];
