// Default deny: administrators, owners and run tokens.

import { sql } from "../store/sql.ts";
import { HOST_CODE } from "./actions.ts";
import { type Access, type Action, ADMIN_TEAM, type Caller, type Resource } from "./types.ts";

type Rule = (caller: Caller, action: Action, resource: Resource) => boolean;

/** A pack runs code on this host, so owning one gives no right to change it. */
const ADMIN_ONLY = HOST_CODE;
const ANYONE = new Set<Action>([
  "platform:read",
  "api_key:create",
  "secret:create",
  "model_provider:create",
  "team:create",
  "dispatch_target:read",
  "dispatch_target:dispatch",
]);

const USER_RULES: Record<string, Rule> = {
  "administrator": ({ admin }) => admin,
  "signed-in": (_, action) => action.endsWith(":list") || ANYONE.has(action),
  "owner": ({ principal }, action, { owner }) => owner === principal && !ADMIN_ONLY.has(action),
  "platform-playbook": (_, action, { owner }) =>
    owner === ADMIN_TEAM && (action === "playbook:read" || action === "playbook:launch"),
};

const RUN_RULES: Record<string, Rule> = {
  "own-evidence": ({ run }, action, { id }) =>
    id === run!.id && (action === "run:publish" || action === "run:fetch"),
  "parent-evidence": ({ run }, action, { id }) => id === run!.parent && action === "run:fetch",
};

export const builtInAccess: Access = {
  decide(caller, action, resource) {
    const deny = (rule: string, reason: string) =>
      Promise.resolve({ allowed: false, rule, reason });
    if (action === "run:publish" && !caller.run) {
      return deny("own-evidence", "only a run itself writes its evidence");
    }
    const rules = Object.entries(caller.run ? RUN_RULES : USER_RULES);
    const [rule] = rules.find(([, holds]) => holds(caller, action, resource)) ?? [];
    if (rule) return Promise.resolve({ allowed: true, rule });
    return !caller.run && ADMIN_ONLY.has(action)
      ? deny(
        "administrator",
        "a pack runs code on this host, so only an administrator registers one",
      )
      : deny("default-deny", `${caller.principal} may not ${action}`);
  },

  visible({ admin, principal, run }, type, { owner } = { id: sql`id`, owner: sql`owner` }) {
    if (admin || run) return Promise.resolve(admin ? sql`true` : sql`false`);
    const owned = sql`${owner} = ${principal}`;
    return Promise.resolve(type === "playbook" ? sql`${owned} or ${owner} = ${ADMIN_TEAM}` : owned);
  },
};
