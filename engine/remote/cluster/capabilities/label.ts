// How an image describes itself: one OCI label holding JSON.

import * as z from "zod";
import { HARNESS_TABLE } from "../../../../dsl/plan/harnesses.ts";
import { messageOf, UserError } from "../../../../dsl/errors.ts";
import { own } from "../../../../dsl/json.ts";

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
