// Matches what a pack needs from its sandbox image against what the image says it has.

import { own } from "../../../../dsl/json.ts";
import { HARNESS_TABLE } from "../../../../dsl/plan/harnesses.ts";
import { didYouMean } from "../../../../dsl/suggest.ts";
import type { Findings } from "../../../host/agents/types.ts";
import { type Capabilities, CAPABILITY_LABEL, KNOWN_PREDICATES } from "./label.ts";
import { satisfies } from "./range.ts";

export {
  type Capabilities,
  CAPABILITY_LABEL,
  KNOWN_PREDICATES,
  parseCapabilityLabel,
} from "./label.ts";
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
