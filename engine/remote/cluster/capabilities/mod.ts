// Matches what a pack needs from its sandbox image against what the image says it has.

import * as z from "zod";
import { messageOf, UserError } from "../../../../dsl/errors.ts";
import { own } from "../../../../dsl/json.ts";
import { HARNESS_TABLE } from "../../../../dsl/plan/harnesses.ts";
import { didYouMean } from "../../../../dsl/suggest.ts";
import type { Findings } from "../../../host/agents/types.ts";
import { satisfies } from "./range.ts";

export { satisfies };

export interface Miss {
  predicate: string;
  required: string;
  found: string | null;
}

/** The keys of `[agent]` that bear on its image. */
export interface ImageNeeds {
  harness: string;
  requires: Record<string, string>;
  prefers: Record<string, string>;
  allow_unverified_image: boolean;
}

/** `[agent.requires]`, plus the harness itself in any version. */
function listRequirements(agent: ImageNeeds): Record<string, string> {
  const image = own(HARNESS_TABLE, agent.harness)?.image;
  return { ...image && { [`agent.${image}`]: "*" }, ...agent.requires };
}

export function unmet(wanted: Record<string, string>, { predicates }: Capabilities): Miss[] {
  return Object.entries(wanted)
    .map(([predicate, required]) => {
      return { predicate, required, found: own(predicates, predicate) ?? null };
    })
    .filter(({ required, found }) => found === null || !satisfies(found, required));
}

/** Whether `image` may run this agent. `capabilities` is absent for an image that nobody vouches for. */
export function admitImage(
  image: string,
  capabilities: Capabilities | undefined,
  agent: ImageNeeds,
): Findings {
  if (!capabilities) {
    const unverified = `${image} cannot be verified: no ${CAPABILITY_LABEL} label is known for it`;
    if (agent.allow_unverified_image) return { problems: [], warnings: [unverified] };
    const fix = "label it, or set [agent].allow_unverified_image = true";
    return { problems: [`${unverified}; ${fix}`], warnings: [] };
  }
  const describe = (verb: string) => ({ predicate, required, found }: Miss) => {
    const known = KNOWN_PREDICATES.includes(predicate) || found !== null;
    const names = [...Object.keys(capabilities.predicates), ...KNOWN_PREDICATES];
    return `the pack ${verb} ${predicate} ${required}, and ${image} has ${found ?? "none"}` +
      (known ? "" : didYouMean(predicate, names));
  };
  return {
    problems: unmet(listRequirements(agent), capabilities).map(describe("requires")),
    warnings: unmet(agent.prefers, capabilities).map(describe("prefers")),
  };
}

/** How an image describes itself: one OCI label holding JSON. */
export const CAPABILITY_LABEL = "io.crucible.capabilities.v1";
const SCHEMA = "io.crucible.capabilities/v1";

const labelSchema = z.object({
  features: z.array(z.string()),
  image: z.string(),
  predicates: z.record(z.string(), z.string()),
  schema: z.literal(SCHEMA),
});

export type Capabilities = z.infer<typeof labelSchema>;

/** The names in common use. An image may state any other `<family>.<name>`. */
export const KNOWN_PREDICATES: string[] = Object.entries({
  agent: Object.values(HARNESS_TABLE).flatMap(({ image }) => image ?? []),
  toolchain: ["go", "rust", "cuda", "cc"],
  runtime: ["node", "python"],
  tool: ["gh", "skopeo", "kubectl", "gws"],
  vcs: ["git"],
  python: ["uv"],
  shell: ["nu"],
}).flatMap(([family, names]) => names.map((name) => `${family}.${name}`));

/** What an image's labels say it has, or nothing if it does not say. */
export function parseCapabilityLabel(labels: Record<string, string>): Capabilities | undefined {
  const text = own(labels, CAPABILITY_LABEL);
  if (text === undefined) return undefined;
  try {
    return labelSchema.parse(JSON.parse(text));
  } catch (error) {
    const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
    const reason = issue ? `${issue.path.join(".")}: ${issue.message}` : messageOf(error);
    throw new UserError(`the label ${CAPABILITY_LABEL} is malformed: ${reason}`);
  }
}
