import * as z from "zod";
import type { AuditEntry } from "../../../access/audit.ts";
import { matching, sql } from "../../../base/store/sql.ts";
import { operation } from "../operation.ts";
import { numberPaging, pageText, readPage } from "../support.ts";

const filter = (description: string) => z.string().max(300).optional().describe(description);

export const AUDIT_LOG = { select: sql`select * from audit`, newestFirst: true };

export const listAudit = operation({
  name: "list_audit",
  summary: "List changes, uses of secrets and refused writes, newest first",
  route: "GET /audit",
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
  async handler({ db, access, caller }, { cursor, limit, outcome, resource_id, ...is }) {
    const where = [
      await access.visible(caller, "audit"),
      matching(is),
      outcome && sql`allowed = ${outcome === "allowed"}`,
      resource_id && sql`${resource_id} in (resource_id, resource_name)`,
    ];
    return readPage<AuditEntry>(db, { ...AUDIT_LOG, where }, { cursor, limit });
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
