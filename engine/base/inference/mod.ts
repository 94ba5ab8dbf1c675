// CRUCIBLE_INFERENCE: which model endpoint serves agent turns, and which serves decisions.

import * as z from "zod/mini";
import english from "zod/v4/locales/en.js";
import { parseDuration } from "../../../dsl/duration.ts";
import { explained, UserError } from "../../../dsl/errors.ts";
import { HARNESSES } from "../../../dsl/plan/types.ts";

const url = z.string().check(z.refine((text) => {
  const parsed = /^\S{1,512}$/.test(text) ? URL.parse(text) : null;
  return parsed && /^https?:$/.test(parsed.protocol) && !parsed.username && !parsed.password;
}, "must be an http or https URL of up to 512 bytes, without spaces or user info"));
const rate = z.number().check(z.nonnegative());
const shared = {
  url: z.optional(url),
  model: z.string().check(z.regex(/^\S{1,128}$/, "must be 1-128 characters without whitespace")),
  key_env: z.optional(z.string().check(z.regex(/^[A-Za-z_]\w*$/, "must name a variable"))),
};

const agentBinding = z.strictObject({
  role: z.literal("agent"),
  protocol: z.enum(["messages", "chat_completions", "responses"]),
  ...shared,
  harness: z.optional(z.enum(HARNESSES)),
  price: z.optional(z.strictObject({
    input: rate,
    output: rate,
    cache_read: z.optional(rate),
    cache_write: z.optional(rate),
  })),
});

const decisionBinding = z.strictObject({
  role: z.literal("decision"),
  protocol: z.enum(["system_one", "decisions"]),
  ...shared,
}).check(z.refine((binding) => binding.protocol !== "system_one" || binding.url, {
  path: ["url"],
  message: "is required for the protocol system_one",
}));

const document = z.strictObject({
  version: z.literal(1),
  bindings: z.array(z.discriminatedUnion("role", [agentBinding, decisionBinding])).check(z.refine(
    (bindings) => new Set(bindings.map(({ role }) => role)).size === bindings.length,
    "may hold only one binding for each role",
  )),
});

export type AgentBinding = z.infer<typeof agentBinding>;
export type DecisionBinding = z.infer<typeof decisionBinding> & { timeoutMs: number };
export type Binding = AgentBinding | DecisionBinding;

export interface Inference {
  agent?: AgentBinding;
  decision?: DecisionBinding;
}

export function parseInference(env: Record<string, string>): Inference {
  const text = env.CRUCIBLE_INFERENCE?.trim();
  if (!text) return {};
  const json = explained("CRUCIBLE_INFERENCE is not JSON", () => JSON.parse(text));
  const parsed = document.safeParse(json, { error: english().localeError });
  if (!parsed.success) {
    const [{ path, message }] = parsed.error.issues;
    throw new UserError(
      `CRUCIBLE_INFERENCE is invalid at ${path.join(".") || "its top"}: ${message}`,
    );
  }
  const { bindings } = parsed.data;
  const decision = bindings.find((binding) => binding.role === "decision");
  return {
    agent: bindings.find((binding) => binding.role === "agent"),
    decision: decision && { ...decision, timeoutMs: decisionTimeoutMs(env) },
  };
}

function decisionTimeoutMs({ CRUCIBLE_DECISION_TIMEOUT: given }: Record<string, string>): number {
  return explained("CRUCIBLE_DECISION_TIMEOUT", () => parseDuration(given || "30s") * 1000);
}
