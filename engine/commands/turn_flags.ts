// The flags that `scope` and `rank-grounded` share.

import { type Command, Option } from "commander";
import { HARNESSES, type HarnessName } from "../../dsl/plan/types.ts";
import type { BackendName } from "../agents/mod.ts";
import { BACKENDS } from "../manifest/mod.ts";
import type { TurnOptions } from "../scope/types.ts";
import { printable } from "../text/terminal.ts";
import { usd, warn } from "./support.ts";

export interface TurnFlags {
  maxCost: number;
  harness?: HarnessName;
  model?: string;
  agentBackend: BackendName;
  sandboxImage?: string;
  computeDriver?: string;
  json?: boolean;
  marker?: boolean;
}

export function addTurnFlags(command: Command): Command {
  const choice = (flag: string, help: string, values: readonly string[]) =>
    new Option(flag, help).choices(values);
  return command
    .option("--max-cost <usd>", "the cost ceiling; 0 is none", usd, 5)
    .addOption(choice("--harness <name>", "the agent program, if not claude", HARNESSES))
    .option("--model <name>", "the model")
    .addOption(choice("--agent-backend <name>", "where turns run", BACKENDS).default("local"))
    .option("--sandbox-image <ref>", "the image of OpenShell sandboxes")
    .addOption(choice("--compute-driver <name>", "where those run", ["podman", "kubernetes"]));
}

export function turnOptions(flags: TurnFlags, signal: AbortSignal): TurnOptions {
  const { maxCost, harness, model, agentBackend: backend, sandboxImage, computeDriver } = flags;
  return {
    env: Deno.env.toObject(),
    maxCost,
    overrides: { harness, model, backend, sandboxImage, computeDriver },
    note: (message) => warn(printable(`note: ${message}`)),
    signal,
  };
}
