// The one decision on access, made by Cedar under the active policy set. Loading this loads Cedar.

import { HOST_CODE, splitAction } from "../../base/actions.ts";
import {
  type Access,
  type Action,
  ADMIN_TEAM,
  type Caller,
  type Decision,
  type Principal,
  type Resource,
  type ResourceType,
} from "../../base/auth_types.ts";
import type { Config } from "../../base/config.ts";
import type { Database } from "../../base/store/database.ts";
import { sql } from "../../base/store/sql.ts";
import type { Directory } from "../teams/directory.ts";
import { loadStanding, readStanding, type Standing } from "../teams/standing.ts";
import { IN_PERSON } from "./cedar.ts";
import { DEFAULT_SET } from "./default_set.ts";
import { Policy } from "./policy.ts";
import { bestShare, grantsHeld, sharedRows } from "./shares.ts";
import { visibleRows } from "./visible.ts";
import { isAdmin } from "../teams/roles.ts";

export function cedarAccess(store: { db: Database; config: Config }): Access {
  let active = { text: DEFAULT_SET, policy: Policy.inForce(DEFAULT_SET) };

  function policyInForce({ policy }: Directory): Policy {
    const text = policy ?? DEFAULT_SET;
    if (text !== active.text) active = { text, policy: Policy.inForce(text) };
    return active.policy;
  }

  async function decide(
    { who, directory }: { who: Standing; directory: Directory },
    { run, credential }: Pick<Caller, "run" | "credential">,
    action: Action,
    resource: Resource & { owner: Principal },
  ): Promise<Decision> {
    if (!run && who.held.size === 0) return nobody(who);
    return policyInForce(directory).decide({
      who: run ? { run } : who,
      credential,
      action,
      id: resource.id ?? "",
      owner: resource.owner,
      share: await bestShare(store.db, grantsHeld(directory.grants, who.held), resource),
      hostCode: resource.hostCode ?? HOST_CODE.has(action),
    });
  }

  return {
    async decide(caller, action, resource) {
      const owner = resource.owner ?? defaultOwner(caller, action, resource);
      return decide(await readStanding(store, caller), caller, action, { ...resource, owner });
    },

    async decideFor(holder, action, { owner = ADMIN_TEAM, ...resource }) {
      return decide(await loadStanding(store, holder), IN_PERSON, action, { ...resource, owner });
    },

    async isGranted(holder, action, { owner = ADMIN_TEAM, ...resource }) {
      const { who, directory } = await loadStanding(store, holder);
      if (who.held.get(owner) && owner === holder) return true;
      const held = isAdmin(who.held) ? new Map(who.held).set(ADMIN_TEAM, "maintainer") : who.held;
      const standing = { who: { ...who, held }, directory };
      return (await decide(standing, IN_PERSON, action, { ...resource, owner })).allowed;
    },

    async visible(caller, type, columns) {
      const { who, directory } = await readStanding(store, caller);
      if (caller.run || who.held.size === 0) return sql`false`;
      return visibleRows(
        policyInForce(directory),
        { who, credential: caller.credential, action: `${type}:read` },
        await sharedRows(store.db, grantsHeld(directory.grants, who.held), type, columns),
        columns ?? { id: sql`id`, owner: sql`owner` },
      );
    },
  };
}

/** Whoever makes one of these makes it for the platform. */
const PLATFORM_TYPES: ResourceType[] = ["user", "policy_set"];

function defaultOwner(caller: Caller, action: Action, { type }: Resource): Principal {
  const { verb } = splitAction(action);
  return verb === "create" && !PLATFORM_TYPES.includes(type) ? caller.principal : ADMIN_TEAM;
}

function nobody({ login, actingAs }: Standing): Decision {
  return actingAs
    ? { allowed: false, rule: "fixed-act-as", reason: `${login} is not a member of ${actingAs}` }
    : { allowed: false, rule: "fixed-removed", reason: `${login} has been removed` };
}
