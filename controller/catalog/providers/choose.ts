// Which provider serves each role of a piece of work: its launch's, its domain's, the platform's.

import { invalid } from "../../base/errors.ts";
import type { PackDescription } from "../../base/pack_types.ts";
import type { WorkScope } from "../secrets/types.ts";
import type { Database } from "../../base/store/database.ts";
import { sql } from "../../base/store/sql.ts";
import { harnessOn, modelFor, protocolFor, unfit } from "./fit.ts";
import { findProvider } from "./registry.ts";
import type { DispatchDefault, Provider, Role, WorkloadClass } from "./types.ts";
import type { Grounds } from "../secrets/rights.ts";
import { withheld } from "./rights.ts";
import type { Principal } from "../../base/auth_types.ts";

export interface Wish {
  scope: WorkScope;
  workload: WorkloadClass;
  /** A turn has none. */
  pack?: PackDescription;
  /** Who launched it, and so may bring a provider of their own. */
  launcher?: Principal;
  /** What the launch named, for its agents. */
  provider?: string;
  model?: string;
}

export interface Choice {
  role: Role;
  provider: Provider;
  model: string;
  /** For the agent role. */
  harness?: string;
}

type Candidate = [provider: string, model?: string | null];

/** A role that has neither a pin nor a default is left to the pack and the run's environment. */
export async function chooseProviders(grounds: Grounds, wish: Wish): Promise<Choice[]> {
  const { pack, provider, model } = wish;
  const choices: Choice[] = [];
  if (provider !== undefined) {
    choices.push(await bestAble(grounds, wish, "agent", [[provider, model]]));
  }
  const wantsAgent = provider === undefined && (pack?.agent?.callsModel ?? true);
  for (const role of wantsAgent ? ["agent", "decision"] as const : ["decision"] as const) {
    const usual = await defaultFor(grounds.db, wish, role);
    if (!usual) continue;
    const candidates: Candidate[] = [[usual.provider, usual.model]];
    if (usual.fallback_provider) candidates.push([usual.fallback_provider, usual.fallback_model]);
    // A playbook that needs a decision model and has none says so itself.
    const choice = await bestAble(grounds, wish, role, candidates).catch((error) => {
      if (role === "agent" || error.status !== 422) throw error;
    });
    if (choice) choices.push(choice);
  }
  return choices;
}

function defaultFor(db: Database, { scope, workload }: Wish, role: Role) {
  return db.row<DispatchDefault>(sql`
    select * from dispatch_defaults
    where workload_class = ${workload} and role = ${role}
      and scope_ref in (${scope.playbook}, ${scope.domain}, '')
    order by scope_ref = '', scope_ref is distinct from ${scope.playbook}`);
}

/** The first that runs the pack's own harness, or else the first that can serve at all. */
async function bestAble(
  grounds: Grounds,
  { pack, provider: pinned, scope, launcher }: Wish,
  role: Role,
  candidates: Candidate[],
): Promise<Choice> {
  const problems: string[] = [];
  const able: Choice[] = [];
  const packs = pack?.agent?.harness;
  const isBrought = role === "agent" && pinned !== undefined && launcher;
  const users = isBrought ? [scope.owner, launcher] : [scope.owner];
  for (const [id, named] of candidates) {
    const provider = await findProvider(grounds.db, id);
    const harness = role === "agent" ? harnessOn(provider, packs ?? "claude") : undefined;
    const problem = await withheld(grounds, provider, users) ??
      (provider.enabled ? unfit(provider, role, named) : `"${id}" is disabled`);
    if (problem) problems.push(problem);
    else able.push({ role, provider, model: modelFor(provider, role, named)!, harness });
  }
  if (able.length > 0) return able.find(({ harness }) => harness === packs) ?? able[0];
  const why = problems.join("; ");
  throw invalid(
    "provider",
    pinned === undefined
      ? `the default provider cannot serve this work: ${why}; name a provider in the launch`
      : `that provider cannot serve this work: ${why}`,
  );
}

export async function inferenceEnvironment(
  choices: Choice[],
  read: (secretId: string) => Promise<string>,
): Promise<Record<string, string>> {
  if (choices.length === 0) return {};
  const env: Record<string, string> = {};
  const bindings = [];
  for (const { role, provider, model, harness } of choices) {
    const { secret_id, endpoint, price, kind } = provider;
    const key_env = secret_id ? `CRUCIBLE_INFERENCE_KEY_${role.toUpperCase()}` : undefined;
    if (key_env) env[key_env] = await read(secret_id!);
    if (kind === "vertex") env.CLAUDE_CODE_USE_VERTEX = "1";
    bindings.push({
      role,
      protocol: protocolFor(provider, role),
      url: endpoint ?? undefined,
      model,
      key_env,
      ...role === "agent" && { harness, price: price ?? undefined },
    });
  }
  return { ...env, CRUCIBLE_INFERENCE: JSON.stringify({ version: 1, bindings }) };
}
