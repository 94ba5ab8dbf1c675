// The flags that `scope` and `rank-grounded` share.

import { HARNESSES } from "../../dsl/plan/types.ts";
import type { AgentOverrides, BackendName } from "../host/agents/mod.ts";
import { BACKENDS } from "../pack/manifest/mod.ts";
import type { TurnOptions } from "../lanes/scope/types.ts";
import { printNote } from "./output.ts";
import { type Command, computeDriverOption, unconfinedOption, usdOrNone } from "./support.ts";

export interface TurnFlags extends Omit<AgentOverrides, "backend" | "effort"> {
  maxCost: number;
  agentBackend: BackendName;
  unconfined?: boolean;
  json?: boolean;
  marker?: boolean;
}

export function addTurnFlags(command: Command): Command {
  return command
    .option("--max-cost <usd>", "the cost ceiling, or none", usdOrNone, 5)
    .choice("--harness <name>", "the agent program, if not claude", HARNESSES)
    .option("--model <name>", "the model")
    .choice("--agent-backend <name>", "where turns run", BACKENDS, "sandbox")
    .addOption(unconfinedOption().conflicts("agentBackend"))
    .option("--sandbox-image <ref>", "the image of OpenShell sandboxes")
    .addOption(computeDriverOption());
}

export function turnOptions(flags: TurnFlags, signal: AbortSignal): TurnOptions {
  const { maxCost, harness, model, sandboxImage, computeDriver } = flags;
  const backend = flags.unconfined ? "local" : flags.agentBackend;
  return {
    env: Deno.env.toObject(),
    maxCost,
    overrides: { harness, model, backend, sandboxImage, computeDriver },
    note: printNote,
    signal,
  };
}
