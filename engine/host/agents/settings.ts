// Which harness, model and effort a turn gets: the task's own, else a flag's, else the binding's,
// else the manifest's.

import type { Effort } from "../../../dsl/plan/types.ts";
import type { AgentSettings } from "../../pack/manifest/mod.ts";
import { script } from "./harnesses/script.ts";
import type { Harness } from "./harnesses/types.ts";
import type { AgentContext, TurnSettings } from "./types.ts";

export interface Settings {
  harness: Harness;
  /** Unset leaves the choice to the harness. */
  model?: string;
  effort: Effort;
  sandbox?: string;
}

/** Whether `agent_cmd` runs in place of a harness. */
export function isScripted(agent: AgentSettings, backend = agent.backend): boolean {
  return backend === "command" || (backend === "sandbox" && Boolean(agent.agent_cmd));
}

export async function resolveSettings(
  context: AgentContext,
  turn: TurnSettings,
): Promise<Settings> {
  const { manifest: { agent }, overrides = {}, inference } = context;
  const effort = turn.effort ?? overrides.effort ?? agent.reasoning_effort;
  const chosen = turn.model ?? overrides.model ?? inference.agent?.model;
  if (isScripted(agent, context.backend)) {
    return { harness: script, model: chosen ?? agent.model, effort, sandbox: turn.sandbox };
  }
  const name = turn.harness ?? overrides.harness ?? inference.agent?.harness ?? agent.harness;
  const harness: Harness = (await import(`./harnesses/${name}.ts`)).default;
  const model = chosen ?? agent[name].model ?? agent.model ?? harness.defaultModel;
  return { harness, model, effort, sandbox: turn.sandbox };
}
