import { UserError } from "../../dsl/errors.ts";
import { checkSchemas, parsePlan, type Plan, RuleError } from "../../dsl/plan/mod.ts";
import { readText } from "./files.ts";

const MAX_PLAN_MIB = 128;

export function readPlanText(path: string): string {
  return readText(path, MAX_PLAN_MIB);
}

/** A compiled plan: TOML if its name says so, and otherwise JSON. */
export async function readPlanFile(path: string, text: string = readPlanText(path)): Promise<Plan> {
  if (/\.star$/i.test(path)) {
    throw new UserError(
      `${path} is a source, not a plan; compile it with \`crucible plan compile-workflow\``,
    );
  }
  try {
    const plan = parsePlan(text, /\.toml$/i.test(path) ? "toml" : "json", path);
    await checkSchemas(plan);
    return plan;
  } catch (error) {
    throw error instanceof RuleError ? new UserError(`${path}: ${error.message}`) : error;
  }
}
