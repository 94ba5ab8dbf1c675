// What a controller says about the secrets it hands a run. The values travel beside it, each in
// its own variable.

import { messageOf, UserError } from "../../../dsl/errors.ts";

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
  try {
    return [...JSON.parse(env[BOUND_SECRETS] || "[]")];
  } catch (error) {
    throw new UserError(`${BOUND_SECRETS} is not a JSON list: ${messageOf(error)}`);
  }
}

/** The variable that a secret is delivered as, if nothing names another. */
export function secretVariable(name: string): string {
  return name.toUpperCase().replace(/\W/g, "_");
}

/** The variable that the engine reads its value from first. */
export function secretSource(name: string): string {
  return `CRUCIBLE_SECRET_${secretVariable(name)}`;
}
