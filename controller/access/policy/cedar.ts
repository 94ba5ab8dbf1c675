// Cedar itself, and how a question is put to it.

import * as cedar from "@cedar-policy/cedar-wasm/web";
import { assetPath } from "../../../engine/base/assets.ts";
import { splitAction } from "../../base/actions.ts";
import type { Action, Caller, Principal } from "../../base/auth_types.ts";
import { isAdmin } from "../teams/roles.ts";
import type { Standing } from "../teams/standing.ts";
import type { ShareRole } from "../teams/types.ts";
import { entityType } from "./schema.ts";

cedar.initSync({ module: Deno.readFileSync(assetPath("cedar.wasm")) });

export { cedar };

/** All that a policy can know of a request. */
export interface Question {
  who: Standing | { run: NonNullable<Caller["run"]> };
  credential: Caller["credential"];
  action: Action;
  /** Empty for a collection, or for something about to be made. */
  id: string;
  owner: Principal;
  share?: ShareRole;
  hostCode?: boolean;
}

/** A name that no rule, person or resource has, to stand for all those that nothing singles out. */
export const ANY_OTHER: string = crypto.randomUUID();

export const IN_PERSON: Pick<Question, "credential"> = { credential: "session" };

/** Evaluates the rules that were preparsed under `setId`. */
export function evaluate(setId: string, question: Question): cedar.Response {
  const principal = principalEntity(question);
  const resource = resourceEntity(question);
  const action = { type: "Action", id: question.action };
  const group = { type: "Action", id: splitAction(question.action).verb };
  const answer = cedar.statefulIsAuthorized({
    principal: principal.uid,
    action,
    resource: resource.uid,
    context: { credential: question.credential, host_code: question.hostCode ?? false },
    preparsedPolicySetId: setId,
    entities: [principal, resource, { uid: action, attrs: {}, parents: [group] }],
  });
  if (answer.type === "success") return answer.response;
  throw new Error(`Cedar could not decide ${question.action}: ${answer.errors[0].message}`);
}

/** A lone surrogate from a request is not text that Cedar can read. */
const uid = (type: string, id: string) => ({ type, id: id.toWellFormed() });

function principalEntity({ who }: Question): cedar.EntityJson {
  if ("run" in who) {
    const { id, parent } = who.run;
    const run = (id: string) => ({ __entity: uid("Run", id) });
    const attrs = { run: run(id), ...parent ? { parent: run(parent) } : {} };
    return { uid: uid("RunToken", id), attrs, parents: [] };
  }
  const { login, email, actingAs = "", held } = who;
  return {
    uid: uid("Person", login),
    attrs: { login, email: email ?? "", platform_admin: isAdmin(held), acting_as: actingAs },
    parents: [],
    tags: Object.fromEntries(held),
  };
}

function resourceEntity({ who, action, id, owner, share }: Question): cedar.EntityJson {
  return {
    uid: uid(entityType(splitAction(action).type), id),
    attrs: {
      owner,
      owner_kind: owner.startsWith("user:") ? "user" : "team",
      owner_role: "held" in who && who.held.get(owner) || "",
      share: share ?? "",
    },
    parents: [],
  };
}
