import * as z from "zod";
import { isObject, objectOf } from "../../dsl/json.ts";

const MAX_PARAMS_LENGTH = 64 * 1024;

/** The engine takes parameters as text, as on a command line. `z.record` would drop `__proto__`. */
export const paramsInput = z.unknown().transform((given, context) => {
  const refuse = (message: string, path: string[] = []) =>
    context.addIssue({ code: "custom", message, path });
  if (!isObject(given)) {
    refuse("must be an object of names and values");
    return z.NEVER;
  }
  const params = objectOf(
    Object.entries(given).map(([name, value]) => {
      if (value === null) refuse("must not be null", [name]);
      return [name, typeof value === "string" ? value : JSON.stringify(value)];
    }),
  );
  if (JSON.stringify(params).length > MAX_PARAMS_LENGTH) refuse("is over 64 KiB in all");
  return params;
}).meta({
  type: "object",
  additionalProperties: { type: "string" },
  description: "values for the playbook's parameters",
});

/** What a launch takes, whether a person or a schedule makes it. */
export const launchSettings = z.strictObject({
  params: paramsInput.optional(),
  max_cost: z.number().positive().describe("the cost ceiling, in US dollars"),
  max_time: z.string().optional().describe("the time ceiling, such as 30m (default: the cap)"),
  dispatch_target: z.string().optional().describe("where it runs"),
  provider: z.string().optional().describe("the provider of its agents, in place of the default"),
  model: z.string().regex(/^\S{1,128}$/, "must be a model's name").optional()
    .describe("in place of that provider's default model"),
  iterations: z.int().min(1).max(100_000).optional().describe("for a research loop (default: 6)"),
  parallel: z.int().min(1).max(8).optional().describe("for a loop: candidates an iteration"),
  patience: z.int().min(1).max(100_000).optional()
    .describe("for a loop: end after this many iterations without a keep"),
});

export const launchInput = launchSettings.extend({
  schema_digest: z.string().optional().describe("refuse if the parameters have changed since"),
  rerun: z.strictObject({ of: z.string(), from: z.array(z.string()).default([]) }).optional()
    .describe("a finished run whose passed tasks are reused, and the tasks to run again anyway"),
  idempotency_key: z.string().min(1).max(200).optional()
    .describe("repeating a launch with the same key returns the first"),
});

export type LaunchSettings = z.output<typeof launchSettings>;
export type LaunchInput = z.output<typeof launchInput>;
