// What a set must satisfy before it is stored, and again before it is activated.

import { ACTIONS, splitAction } from "../../base/actions.ts";
import { type Action, ADMIN_TEAM, type Principal } from "../../base/auth_types.ts";
import { invalid } from "../../base/errors.ts";
import type { Standing } from "../teams/standing.ts";
import { type Role, SHARE_ROLES } from "../teams/types.ts";
import { ANY_OTHER, IN_PERSON, type Question } from "./cedar.ts";
import { checkTypes, parseRules, type Rule } from "./parse.ts";
import { objectsIn, Policy } from "./policy.ts";

/** What it takes to open the UI, find the Policy page, and put another set in place. */
const WAY_BACK: Action[] = [
  "platform:read",
  "policy_set:list",
  "policy_set:read",
  "policy_set:create",
  "policy_set:activate",
];
const OWNERS_ONLY = ACTIONS.filter((action) =>
  /^(manage-members|transfer)$/.test(splitAction(action).verb)
);

/** Whoever stores or activates a set. */
export type Author = Pick<Question, "credential"> & { who: Standing };

export function checkSet(text: string, author?: Author): void {
  const rules = parseRules(text);
  rules.forEach(checkRule);
  checkTypes(text, rules);
  const policy = new Policy(rules);
  // The host's operator can always make a new administrator, who must then be able to undo it.
  const newcomer = { ...IN_PERSON, who: someone(ADMIN_TEAM, "owner") };
  checkWayBack(policy, newcomer, "everyone", "a signed-in administrator");
  for (const way of author ? [author, { ...author, ...IN_PERSON }] : []) {
    checkWayBack(policy, way, "you", way.who.login);
  }
  checkOwnersOnly(policy);
}

function checkRule({ id, json }: Rule): void {
  if (id.startsWith("fixed-") || id === "default-deny") {
    throw invalid("text", `the @id "${id}" is reserved; choose another`);
  }
  // Lists are filtered by deciding once for all the owners that the rules cannot tell apart.
  for (const { like } of objectsIn(json.conditions) as Iterable<{ like?: { left?: Attribute } }>) {
    if (!like?.left || like.left["."]?.left.Var === "principal") continue;
    throw invalid(
      "text",
      `rule "${id}": \`like\` applies only to an attribute of the principal. ` +
        'Name owners in full, as in ["team:a", "team:b"].contains(resource.owner)',
    );
  }
}

type Attribute = { "."?: { left: { Var?: string } } };

function checkWayBack(policy: Policy, asker: Author, victim: string, name: string): void {
  // Naming the set to go back to must not matter either.
  for (const id of ["", "default", ANY_OTHER]) {
    for (const action of WAY_BACK) {
      const { allowed, rule } = policy.decide({ ...asker, action, id, owner: ADMIN_TEAM });
      if (allowed) continue;
      throw invalid(
        "text",
        `this set would lock ${victim} out: it denies ${action} to ${name} (rule "${rule}")`,
      );
    }
  }
}

function checkOwnersOnly(policy: Policy): void {
  const named = [...policy.strings].filter((text) => text.startsWith("team:")) as Principal[];
  for (const owner of [`team:${ANY_OTHER}` as const, ...named]) {
    for (const role of ["member", "maintainer"] as const) {
      for (const action of OWNERS_ONLY) {
        const question = { ...IN_PERSON, who: someone(owner, role), action, id: ANY_OTHER, owner };
        const permit = [undefined, ...SHARE_ROLES]
          .map((share) => policy.decide({ ...question, share })).find(({ allowed }) => allowed);
        if (!permit) continue;
        throw invalid(
          "text",
          `rule "${permit.rule}" gives ${action} to a team's ${role}, and only an owner may have it`,
        );
      }
    }
  }
}

function someone(team: Principal, role: Role): Standing {
  const held = new Map<Principal, Role>([[`user:${ANY_OTHER}`, "owner"], [team, role]]);
  return { login: ANY_OTHER, email: null, held };
}
