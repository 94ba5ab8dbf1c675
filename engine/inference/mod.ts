// CRUCIBLE_INFERENCE: which model endpoint serves agent turns, and which serves decisions.

import * as z from "zod";
import { messageOf, UserError } from "../../dsl/errors.ts";

const url = z.string().max(512).refine((text) => {
  const parsed = /\s/.test(text) ? null : URL.parse(text);
  return parsed && /^https?:$/.test(parsed.protocol) && !parsed.username && !parsed.password;
}, "must be an http or https URL without spaces or user info");
const rate = z.number().nonnegative();
const shared = {
  url: url.optional(),
  model: z.string().regex(/^\S{1,128}$/, "must be 1-128 characters without whitespace"),
  key_env: z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of a variable").optional(),
};

const agentBinding = z.strictObject({
  role: z.literal("agent"),
  protocol: z.enum(["messages", "chat_completions", "responses"]),
  ...shared,
  price: z.strictObject({
    input: rate,
    output: rate,
    cache_read: rate.optional(),
    cache_write: rate.optional(),
  }).optional(),
});

const decisionBinding = z.strictObject({
  role: z.literal("decision"),
  protocol: z.enum(["system_one", "decisions"]),
  ...shared,
}).refine((binding) => binding.protocol !== "system_one" || binding.url, {
  path: ["url"],
  message: "is required for the protocol system_one",
});

const document = z.strictObject({
  version: z.literal(1),
  bindings: z.array(z.discriminatedUnion("role", [agentBinding, decisionBinding])).refine(
    (bindings) => new Set(bindings.map(({ role }) => role)).size === bindings.length,
    "may hold only one binding for each role",
  ),
});

export type AgentBinding = z.infer<typeof agentBinding>;
export type DecisionBinding = z.infer<typeof decisionBinding>;
export type Binding = AgentBinding | DecisionBinding;

export interface Inference {
  agent?: AgentBinding;
  decision?: DecisionBinding;
}

export function parseInference(env: Record<string, string>): Inference {
  const text = env.CRUCIBLE_INFERENCE?.trim();
  if (!text) return {};
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw new UserError(`CRUCIBLE_INFERENCE is not JSON: ${messageOf(error)}`);
  }
  const parsed = document.safeParse(json);
  if (!parsed.success) {
    const [{ path, message }] = parsed.error.issues;
    throw new UserError(
      `CRUCIBLE_INFERENCE is invalid at ${path.join(".") || "its top"}: ${message}`,
    );
  }
  const { bindings } = parsed.data;
  return {
    agent: bindings.find((binding) => binding.role === "agent"),
    decision: bindings.find((binding) => binding.role === "decision"),
  };
}
