import { audit, type AuditContext } from "../audit.ts";
import { ApiError, notFound } from "../../base/errors.ts";
import { onlyReads } from "../../base/actions.ts";
import type { Access, Action, Caller, Decision, Resource } from "../../base/auth_types.ts";

/** Throws unless it is allowed. What a person may not even read answers as if it did not exist. */
export async function authorize(
  { db, access, caller, operation }: AuditContext & { access: Access; caller: Caller },
  action: Action,
  resource: Resource,
): Promise<Decision> {
  const decision = await access.decide(caller, action, resource);
  if (decision.allowed) return decision;
  const { type, id } = resource;
  const { rule, reason } = decision;
  if (!onlyReads(action) && operation?.audited !== false) {
    await audit({ db, caller, operation, decision }, { action, resource });
  }
  const hidden = id !== undefined && !(caller.run && type === "run") &&
    !(await access.decide(caller, `${type}:read`, { ...resource, hostCode: false })).allowed;
  if (hidden) throw notFound(type, id);
  const why = reason ? `: ${reason}` : "";
  throw new ApiError(403, `${caller.principal} may not ${action}${why} (rule: ${rule})`, { rule });
}
