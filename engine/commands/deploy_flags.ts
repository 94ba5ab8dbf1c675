// What `deploy render`, `deploy apply` and `deploy render-turn` share.

import { InvalidArgumentError } from "commander";
import { UserError, userMessage } from "../../dsl/errors.ts";
import { HARNESSES } from "../../dsl/plan/types.ts";
import { pinImages, type PodBasics } from "../remote/cluster/mod.ts";
import { LABEL, LABEL_RULE } from "../remote/cluster/names.ts";
import { type BackendName, BACKENDS } from "../pack/manifest/mod.ts";
import type { Command } from "./support.ts";

export interface PodFlags {
  profile: string;
  pin: boolean;
  agentBackend?: BackendName;
  harness?: string;
  model?: string;
}

export function addPodFlags(command: Command): Command {
  return command
    .requiredOption("--profile <file>", "the cluster's deploy profile")
    .option("--no-pin", "leave image tags as written, and look up no digest")
    .choice("--agent-backend <name>", "where agent turns run", BACKENDS)
    .choice("--harness <name>", "the agent program", HARNESSES)
    .option("--model <name>", "the model");
}

export function dnsLabel(text: string): string {
  if (LABEL.test(text)) return text;
  throw new InvalidArgumentError(`It ${LABEL_RULE}.`);
}

export async function pinned<T extends PodBasics>(pod: T, { pin }: PodFlags): Promise<T> {
  if (!pin) return pod;
  return await pinImages(pod, { env: Deno.env.toObject() }).catch((error) => {
    throw new UserError(`${userMessage(error)}\nTo leave tags as they are written, add --no-pin.`);
  });
}
