// All that a policy can know of a request.

import type { Action, Caller, Principal } from "../../base/auth_types.ts";
import type { Standing } from "../teams/standing.ts";
import type { ShareRole } from "../teams/types.ts";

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
