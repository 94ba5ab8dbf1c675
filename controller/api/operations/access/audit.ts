import * as z from "zod";
import { type AuditEntry, readAudit } from "../../../access/audit.ts";
import { all, sql } from "../../../base/store/sql.ts";
import { operation } from "../operation.ts";
import { every, numberPaging, page, pageText } from "../support.ts";

const filter = (description: string) => z.string().max(300).optional().describe(description);

export const listAudit = operation({
  name: "list_audit",
  summary: "List changes, uses of secrets and refused writes, newest first",
  method: "GET",
  path: "/audit",
  input: z.strictObject({
    actor: filter("who did it, such as user:ada"),
    owner: filter("whose resource it was, such as team:research"),
    action: filter("such as team:manage-members"),
    operation: filter("such as unshare_playbook"),
    resource_type: filter("such as playbook"),
    resource_id: filter("the resource's id, or a secret's or a key's name"),
    outcome: z.enum(["allowed", "denied"]).optional().describe("only entries of this kind"),
    ...numberPaging,
  }),
  action: "audit:list",
  resource: every("audit"),
  async handler({ db, access, caller }, { cursor, limit, outcome, ...is }) {
    const wanted = all(
      await access.visible(caller, "audit"),
      cursor && sql`id < ${Number(cursor)}`,
      outcome && sql`allowed = ${outcome === "allowed"}`,
      is.actor && sql`actor = ${is.actor}`,
      is.owner && sql`owner = ${is.owner}`,
      is.action && sql`action = ${is.action}`,
      is.operation && sql`operation = ${is.operation}`,
      is.resource_type && sql`resource_type = ${is.resource_type}`,
      is.resource_id && sql`${is.resource_id} in (resource_id, resource_name)`,
    );
    return page(await readAudit(db, wanted, limit + 1), limit);
  },
  command: {
    name: "audit",
    text: pageText<AuditEntry>(
      ["AT", "ACTOR", "ACTION", "OPERATION", "RESOURCE", "OUTCOME", "RULE", "NOTE"],
      (entry) => [
        entry.at,
        entry.actor === entry.subject ? entry.actor : `${entry.actor} as ${entry.subject}`,
        entry.action,
        entry.operation,
        entry.resource_name ?? entry.resource_id,
        entry.allowed ? "allowed" : "denied",
        entry.rule,
        entry.note,
      ],
    ),
  },
});
