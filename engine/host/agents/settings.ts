// Which harness, model and effort a turn gets: the task's own, else a flag's, else the binding's,
// else the manifest's.

import type { Effort, HarnessName } from "../../../dsl/plan/types.ts";
import type { AgentSettings } from "../../pack/manifest/mod.ts";
import { script } from "./harnesses/script.ts";
import type { Harness } from "./harnesses/types.ts";
import type { AgentContext, AgentOverrides, BackendName, TurnSettings } from "./types.ts";

export interface Settings {
  harness: Harness;
  /** Unset leaves the choice to the harness. */
  model?: string;
  effort: Effort;
  sandbox?: string;
}

export const UNCONFINED: AgentOverrides = { backend: "unconfined" };

export function chooseBackend(agent: AgentSettings, { backend }: AgentOverrides = {}): BackendName {
  if (backend !== "unconfined") return backend ?? agent.backend;
  return isScripted(agent) ? "command" : "local";
}

/** Whether `agent_cmd` runs in place of a harness. */
export function isScripted(agent: AgentSettings, backend = agent.backend): boolean {
  return backend === "command" || (backend === "sandbox" && Boolean(agent.agent_cmd));
}

export async function loadHarness(name: HarnessName): Promise<Harness> {
  return (await import(`./harnesses/${name}.ts`)).default;
}

/** What a turn is given, before any default of its harness. */
export function choicesFor(
  { manifest: { agent }, overrides = {}, inference }: AgentContext,
  turn: TurnSettings,
): { name: HarnessName; model?: string; models: string[]; effort: Effort } {
  const name = turn.harness ?? overrides.harness ?? inference.agent?.harness ?? agent.harness;
  const flagged = overrides.model?.split(",").map((model) => model.trim()).filter(Boolean);
  const named = turn.model ?? flagged ?? inference.agent?.model ?? agent[name].model ?? agent.model;
  const models = [...new Set([named ?? agent.models].flat())];
  const effort = turn.effort ?? overrides.effort ?? agent.reasoning_effort;
  return { name, model: models[0], models, effort };
}

/** Whether the engine itself calls the model. */
export function usesApi(context: AgentContext, turn: TurnSettings): boolean {
  return !isScripted(context.manifest.agent, context.backend) &&
    choicesFor(context, turn).name === "api";
}

/** For a turn that runs a program. */
export async function resolveSettings(
  context: AgentContext,
  turn: TurnSettings,
): Promise<Settings> {
  const { name, model, effort } = choicesFor(context, turn);
  if (isScripted(context.manifest.agent, context.backend)) {
    return { harness: script, model, effort, sandbox: turn.sandbox };
  }
  const harness: Harness = name === "acp"
    ? (await import("./harnesses/acp.ts")).acpHarness(
      context.manifest.agent,
      context.env.HOME ?? "/",
    )
    : await loadHarness(name);
  return { harness, model: model ?? harness.defaultModel, effort, sandbox: turn.sandbox };
}
