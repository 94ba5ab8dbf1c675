// What a controller says about the secrets it hands a run. The values travel beside it, each in
// its own variable.

import { explained } from "../../../dsl/errors.ts";

export const BOUND_SECRETS = "CRUCIBLE_BOUND_SECRETS";

export interface BoundSecret {
  name: string;
  /** How it is delivered, unless the manifest says. */
  env?: string;
  path?: string;
  /** Whether agent turns get it. */
  agent: boolean;
}

export function boundSecrets(env: Record<string, string>): BoundSecret[] {
  const text = env[BOUND_SECRETS] || "[]";
  return explained(`${BOUND_SECRETS} is not a JSON list`, () => [...JSON.parse(text)]);
}

/** The variable that a secret is delivered as, if nothing names another. */
export function secretVariable(name: string): string {
  return name.toUpperCase().replace(/\W/g, "_");
}

/** The variable that the engine reads its value from first. */
export function secretSource(name: string): string {
  return `CRUCIBLE_SECRET_${secretVariable(name)}`;
}
