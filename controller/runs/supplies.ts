// A run's secrets, providers and sandbox image: checked at its launch, and again when it starts.

import { authorize } from "../access/auth/authorize.ts";
import type { Context, Controller } from "../base/context.ts";
import { invalid } from "../base/errors.ts";
import { imageFindings } from "../catalog/images/catalog.ts";
import { requireApproval } from "../catalog/packs/playbooks.ts";
import { packDescription } from "../catalog/packs/store.ts";
import { findProvider, providerResource } from "../catalog/providers/registry.ts";
import { type Allowance, resolveAllowance, workEnvironment } from "../catalog/secrets/deliver.ts";
import { runScope } from "../catalog/secrets/scope.ts";
import type { Run } from "./types.ts";
import type { Caller } from "../base/auth_types.ts";

type Launch = Pick<
  Run,
  "owner" | "playbook" | "pack_digest" | "lane" | "options" | "target"
>;

export async function checkSupplies(context: Context, launch: Launch): Promise<void> {
  const { provider, model } = launch.options;
  if (provider !== undefined) {
    const resource = providerResource(await findProvider(context.db, provider));
    await authorize(context, "model_provider:read", resource);
  } else if (model !== undefined) throw invalid("model", "a model needs a provider");
  await admitted(context, context.caller, launch);
}

export async function supplies(
  { controller, run }: { controller: Controller; run: Run },
): Promise<Record<string, string>> {
  const { id, launched_by: actor, origin } = run;
  const credential = origin === "manual" ? "session" : "schedule";
  const allowance = await admitted(controller, { actor, principal: actor, credential }, run);
  return workEnvironment(controller, id, allowance);
}

async function admitted(
  controller: Controller,
  caller: Caller,
  launch: Launch,
): Promise<Allowance> {
  const { db } = controller;
  const pack = await packDescription(db, launch.pack_digest);
  await requireApproval(db, launch, pack);
  const { provider, model } = launch.options;
  const workload = launch.lane === "playbook" ? "playbook" : "autoresearch";
  const scope = await runScope(db, { ...launch, launched_by: caller.actor });
  const wish = { scope, launcher: caller.actor, workload, pack, provider, model } as const;
  const allowance = await resolveAllowance(controller, caller, wish);
  // On this host, only the openshell backend has a use for the image.
  if (launch.target === "local" && pack.backend !== "openshell") return allowance;
  const agent = allowance.providers.find(({ role }) => role === "agent");
  const { problems } = await imageFindings(controller, pack, agent?.harness);
  if (problems.length > 0) throw invalid("image", problems.join("; "));
  return allowance;
}
