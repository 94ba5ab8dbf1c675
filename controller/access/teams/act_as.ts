// A team's workspace: the request is decided as that team alone, and the person stays its actor.

import type { Caller } from "../../base/auth_types.ts";
import type { Controller } from "../../base/context.ts";
import { ApiError } from "../../base/errors.ts";
import { teamSlug } from "./names.ts";
import { readStanding } from "./standing.ts";

export async function actingAs(
  controller: Controller,
  caller: Caller,
  header: string | null,
): Promise<Caller> {
  if (!header) return caller;
  const slug = teamSlug.safeParse(header.replace(/^team:/i, "")).data;
  if (!slug) {
    throw new ApiError(400, `x-crucible-act-as is "${header}"; write it like team:research`);
  }
  const principal = `team:${slug}` as const;
  const acting = { ...caller, principal };
  if (!caller.run && (await readStanding(controller, acting)).who.held.size > 0) return acting;
  const rule = "fixed-act-as";
  throw new ApiError(403, `${caller.actor} is not a member of ${principal} (rule: ${rule})`, {
    rule,
  });
}
