// What the caller may do, so that a client offers nothing that would be refused.

import * as z from "zod";
import { ACTIONS, type ResourceType, splitAction, VERBS } from "../../../base/actions.ts";
import type { Resource } from "../../../base/auth_types.ts";
import type { Context } from "../../../base/context.ts";
import { invalid } from "../../../base/errors.ts";
import { OWNED } from "../../../access/teams/owned.ts";
import { ownerOfChild } from "../../../access/teams/ownership.ts";
import { teamResource } from "../../../access/teams/store.ts";
import { operation } from "../operation.ts";
import { findOwned } from "../support.ts";

export interface Permissions {
  /** Such as `launch`. A playbook has `schedule` if the caller may make a trigger for it. */
  verbs: string[];
}

export const getPermissions = operation({
  name: "get_permissions",
  summary: "The verbs that the policy allows the caller on one thing, or on a kind of thing",
  route: "GET /permissions",
  input: z.strictObject({
    type: z.enum(Object.keys(VERBS) as ResourceType[]),
    id: z.string().max(300).optional().describe("of something that has an owner"),
  }),
  action: "platform:read",
  async handler(context, { type, id }): Promise<Permissions> {
    const { access, caller } = context;
    const resource: Resource | undefined = id === undefined
      ? { type }
      : await readable(context, type, id);
    const verbs: string[] = [];
    if (!resource) return { verbs };
    for (const action of ACTIONS.filter((action) => splitAction(action).type === type)) {
      const { allowed } = await access.decide(caller, action, resource);
      if (allowed) verbs.push(splitAction(action).verb);
    }
    if (type === "playbook" && resource.owner && verbs.includes("launch")) {
      const child = {
        type: "schedule",
        owner: await ownerOfChild(context, resource.owner),
      } as const;
      if ((await access.decide(caller, "schedule:create", child)).allowed) verbs.push("schedule");
    }
    return { verbs };
  },
});

/** What the caller may not read answers as if it did not exist. */
async function readable(
  context: Context,
  type: ResourceType,
  id: string,
): Promise<Resource | undefined> {
  const { db, access, caller } = context;
  const table = OWNED.find((owned) => owned.type === type)?.table;
  if (!table && type !== "team") throw invalid("id", `leave it out for the type ${type}`);
  const resource = table ? await findOwned(db, { type, table }, id) : teamResource(id);
  if (resource && (await access.decide(caller, `${type}:read`, resource)).allowed) return resource;
}
