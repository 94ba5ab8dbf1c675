// A run's secrets, providers and sandbox image: checked at its launch, and again when it starts.

import { authorize } from "../access/auth/authorize.ts";
import type { Context, Controller } from "../base/context.ts";
import { invalid } from "../base/errors.ts";
import { imageFindings } from "../catalog/images/admit.ts";
import { packDescription } from "../catalog/packs/store.ts";
import { chooseProviders, type Wish } from "../catalog/providers/choose.ts";
import { findProvider, providerResource } from "../catalog/providers/registry.ts";
import { checkedBindings, workEnvironment } from "../catalog/secrets/deliver.ts";
import { checkUse } from "../catalog/secrets/rights.ts";
import { runScope } from "../catalog/secrets/scope.ts";
import type { Run } from "./types.ts";

type Launch = Pick<Run, "owner" | "playbook" | "pack_digest" | "lane" | "options" | "target">;

export async function checkSupplies(context: Context, launch: Launch): Promise<void> {
  const { provider, model } = launch.options;
  if (provider !== undefined) {
    const resource = providerResource(await findProvider(context.db, provider));
    await authorize(context, "model_provider:read", resource);
  } else if (model !== undefined) throw invalid("model", "a model needs a provider");
  const launched_by = context.caller.actor;
  const { scope, pack } = await admittedWish(context, { ...launch, launched_by });
  await checkUse(context, await checkedBindings(context.db, scope, pack));
}

export async function supplies(
  { controller, run }: { controller: Controller; run: Run },
): Promise<Record<string, string>> {
  return workEnvironment(controller, { ...await admittedWish(controller, run), id: run.id });
}

async function admittedWish(
  controller: Controller,
  launch: Launch & Pick<Run, "launched_by">,
): Promise<Wish> {
  const { db } = controller;
  const pack = await packDescription(db, launch.pack_digest);
  const { provider, model } = launch.options;
  const workload = launch.lane === "playbook" ? "playbook" : "autoresearch";
  const wish = { scope: await runScope(db, launch), workload, pack, provider, model } as const;
  const agent = (await chooseProviders(db, wish)).find(({ role }) => role === "agent");
  // On this host, only the openshell backend has a use for the image.
  if (launch.target === "local" && pack.backend !== "openshell") return wish;
  const { problems } = await imageFindings(controller, pack, agent?.harness);
  if (problems.length > 0) throw invalid("image", problems.join("; "));
  return wish;
}
