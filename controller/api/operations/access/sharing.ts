// Transfer and shares, for every kind of resource that has them.

import * as z from "zod";
import { audit } from "../../../access/audit.ts";
import { authorize } from "../../../access/auth/authorize.ts";
import type { Action, Principal } from "../../../base/auth_types.ts";
import type { Context } from "../../../base/context.ts";
import { invalid, notFound, present } from "../../../base/errors.ts";
import { raw, sql, values } from "../../../base/store/sql.ts";
import { granteeName, ownerName } from "../../../access/teams/names.ts";
import { OWNED, type Owned } from "../../../access/teams/owned.ts";
import { changeAccess, requirePrincipal } from "../../../access/teams/store.ts";
import { type Share, SHARE_ROLES } from "../../../access/teams/types.ts";
import { operation } from "../operation.ts";
import { columns } from "../support.ts";
import { changeOwner, type Transferred } from "../../../catalog/transfer.ts";

type Shareable = Required<Pick<Owned, "path">> & Owned;

const id = z.string().max(300);
const SHARE = sql`grantee, role, expires_at`;

export const SHARING_OPERATIONS = OWNED.filter((it): it is Shareable => "path" in it).flatMap((
  owned,
) => [
  ...owned.parent ? [] : [transferOperation(owned), previewOperation(owned)],
  listSharesOperation(owned),
  shareOperation(owned),
  unshareOperation(owned),
]);

/** The noun of its commands: `playbook-share`, `provider-transfer`. */
function commandNoun({ path }: Owned): string {
  return path!.replace(/s$/, "");
}

/** By its id. A secret of the caller's own also answers to its name, as in its other commands. */
async function find({ db, caller }: Context, { type, table }: Owned, key: string) {
  const named = type === "secret" ? sql`name = ${key} and owner = ${caller.principal}` : sql`false`;
  const row = await db.row<{ id: string; owner: Principal; name?: string }>(sql`
    select id, owner ${raw(type === "secret" ? ", name" : "")} from ${raw(table)}
    where id = ${key} or (${named}) order by id = ${key} desc`);
  return { type, ...present(row, type, key) };
}

function transferOperation(owned: Shareable) {
  const { type, path } = owned;
  const action = `${type}:transfer` as Action;
  return operation({
    name: `transfer_${type}`,
    summary: `Give a ${commandNoun(owned)} to another owner`,
    route: `PUT /${path as Exclude<typeof path, "runs" | "issues">}/{id}/owner`,
    input: z.strictObject({ id, owner: ownerName }),
    action,
    resource: (context, { id }) => find(context, owned, id),
    handler: (context, input) => giveAway(context, owned, input),
    command: {
      name: `${commandNoun(owned)}-transfer`,
      args: ["id", "owner"],
      text: (it) => `${it.id} now belongs to ${it.owner}${consequences(it)}`,
    },
  });
}

function previewOperation(owned: Shareable) {
  const { type, path } = owned;
  return operation({
    name: `preview_${type}_transfer`,
    summary: `What would move, end and stay if a ${commandNoun(owned)} went to another owner`,
    route: `GET /${path as Exclude<typeof path, "runs" | "issues">}/{id}/transfer`,
    input: z.strictObject({ id, owner: ownerName }),
    action: `${type}:transfer` as Action,
    audited: false,
    resource: (context, { id }) => find(context, owned, id),
    handler: (context, input) => context.db.tryOut(() => giveAway(context, owned, input)),
    command: {
      name: `${commandNoun(owned)}-transfer-preview`,
      args: ["id", "owner"],
      text: (it) => `${it.id} would belong to ${it.owner}${consequences(it)}`,
    },
  });
}

async function giveAway(
  context: Context,
  owned: Shareable,
  { id: key, owner: to }: { id: string; owner: Principal },
): Promise<Transferred> {
  const { type } = owned;
  const resource = await find(context, owned, key);
  const from = resource.owner;
  // Nobody is handed what the giver could not have made in their name.
  await authorize(context, `${type}:create` as Action, { type, owner: to, hostCode: false });
  return await changeAccess(context, async () => {
    await requirePrincipal(context, "owner", to);
    const outcome = await changeOwner(context, owned, resource, to);
    const change = {
      action: `${type}:transfer` as Action,
      before: { owner: from },
      after: outcome,
    };
    for (const owner of new Set([from, to])) {
      const note = owner === to ? `received from ${from}` : `given to ${to}`;
      await audit(context, { ...change, note, resource: { ...resource, owner } });
    }
    return outcome;
  });
}

function consequences({ moves, drops, keeps }: Transferred): string {
  return Object.entries({ moves, ends: drops, stays: keeps })
    .flatMap(([verb, things]) => things.map((thing) => `\n${verb}: ${thing}`)).join("");
}

function listSharesOperation(owned: Shareable) {
  const { type, path } = owned;
  return operation({
    name: `list_${type}_shares`,
    summary: `List who a ${commandNoun(owned)} is shared with`,
    route: `GET /${path}/{id}/shares`,
    input: z.strictObject({ id }),
    action: `${type}:share` as Action,
    audited: false,
    resource: (context, { id }) => find(context, owned, id),
    async handler(context, input) {
      const { id } = await find(context, owned, input.id);
      const items = await context.db.rows<Share>(sql`
        select ${SHARE} from shares where type = ${type} and resource_id = ${id} order by grantee`);
      return { items };
    },
    command: {
      name: `${commandNoun(owned)}-shares`,
      text: ({ items }) => columns(items.map(shareCells)) || "none",
    },
  });
}

function shareOperation(owned: Shareable) {
  const { type, path } = owned;
  const action = `${type}:share` as Action;
  return operation({
    name: `share_${type}`,
    summary: `Share a ${commandNoun(owned)} with a user, group or team`,
    route: `PUT /${path}/{id}/shares/{grantee}`,
    input: z.strictObject({
      id,
      grantee: granteeName,
      role: z.enum(SHARE_ROLES).default("viewer")
        .describe("a viewer reads, a launcher also launches, an editor also updates and binds"),
      expires_at: z.iso.datetime({ offset: true }).optional()
        .describe("when the share ends, such as 2030-01-31T00:00:00Z"),
    }),
    action,
    resource: (context, { id }) => find(context, owned, id),
    handler: (context, { id, grantee, role, expires_at }) =>
      changeAccess(context, async () => {
        if (expires_at && Date.parse(expires_at) <= Date.now()) {
          throw invalid("expires_at", `${expires_at} is in the past`);
        }
        await requirePrincipal(context, "grantee", grantee);
        const resource = await find(context, owned, id);
        const before = await context.db.row<Share>(removal(owned, resource.id, grantee));
        const row = { type, resource_id: resource.id, grantee, role, expires_at };
        const [after] = await context.db.rows<Share>(
          sql`insert into shares ${values(row)} returning ${SHARE}`,
        );
        const note = before && before.role !== role
          ? `changed ${grantee} from ${before.role} to ${role}`
          : `shared with ${shareCells(after).filter(Boolean).join(", ")}`;
        await audit(context, { action, resource, note, before, after });
        return after;
      }),
    command: { name: `${commandNoun(owned)}-share`, text: (share) => columns([shareCells(share)]) },
  });
}

function unshareOperation(owned: Shareable) {
  const { type, path } = owned;
  const action = `${type}:share` as Action;
  return operation({
    name: `unshare_${type}`,
    summary: `Stop sharing a ${commandNoun(owned)} with someone`,
    route: `DELETE /${path}/{id}/shares/{grantee}`,
    input: z.strictObject({ id, grantee: granteeName }),
    action,
    resource: (context, { id }) => find(context, owned, id),
    handler: (context, { id, grantee }) =>
      changeAccess(context, async () => {
        const resource = await find(context, owned, id);
        const before = await context.db.row<Share>(removal(owned, resource.id, grantee));
        if (!before) throw notFound("share with", grantee);
        await audit(context, { action, resource, note: `stopped sharing with ${grantee}`, before });
        return before;
      }),
    command: {
      name: `${commandNoun(owned)}-unshare`,
      text: ({ grantee }) => `no longer shared with ${grantee}`,
    },
  });
}

function removal({ type }: Owned, id: string, grantee: string) {
  return sql`delete from shares where type = ${type} and resource_id = ${id} and grantee = ${grantee}
    returning ${SHARE}`;
}

function shareCells({ grantee, role, expires_at }: Share): string[] {
  if (!expires_at) return [grantee, role, ""];
  const hasExpired = Date.parse(expires_at) <= Date.now();
  return [grantee, role, `${hasExpired ? "expired" : "until"} ${expires_at}`];
}
