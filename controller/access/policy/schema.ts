// The Cedar schema that every policy set is checked against.

import { ACTIONS, type ResourceType, splitAction, VERBS } from "../../base/actions.ts";

export function entityType(type: ResourceType): string {
  return type.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());
}

const types = (Object.keys(VERBS) as ResourceType[]).map(entityType);
const verbs = [...new Set(Object.values(VERBS).flat())];

const actions = ACTIONS.map((action) => {
  const { type, verb } = splitAction(action);
  return `action "${action}" in "${verb}" appliesTo {
  principal: [Person, RunToken], resource: ${entityType(type)}, context: Request
};`;
});

export const SCHEMA: string = `\
// Whoever is signed in, holds an API key, or made a schedule. Each principal that they stand for
// is a tag ("user:LOGIN", "group:PATH", "team:SLUG"), and its value is their role in it.
entity Person {
  login: String,
  email: String,        // verified, or ""
  platform_admin: Bool,
  acting_as: String,    // "team:SLUG", which is then the only tag, or ""
} tags String;

entity RunToken { run: Run, parent?: Run };

entity ${types.join(", ")} {
  owner: String,        // "user:LOGIN" or "team:SLUG"
  owner_kind: String,   // "user" or "team"
  owner_role: String,   // the principal's role in the owner: "owner", "maintainer", "member" or ""
  share: String,        // the principal's best share: "editor", "launcher", "viewer" or ""
};

type Request = {
  credential: String,   // "session", "api_key", "api_token", "schedule" or "run_token"
  host_code: Bool,      // the request chooses code that runs on the controller's host
};

// Each verb is a group that holds that action of every type.
action ${verbs.map((verb) => `"${verb}"`).join(", ")};

${actions.join("\n")}
`;
