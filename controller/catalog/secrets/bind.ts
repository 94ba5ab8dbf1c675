// Making a binding, and who may.

import { audit, type Audited } from "../../access/audit.ts";
import { authorize } from "../../access/auth/authorize.ts";
import type { Principal } from "../../base/auth_types.ts";
import type { Context } from "../../base/context.ts";
import { ApiError, invalid } from "../../base/errors.ts";
import { pinnedPack } from "../packs/store.ts";
import { newId } from "../../base/store/ids.ts";
import { sql, values } from "../../base/store/sql.ts";
import { clash, isForPack, sameName } from "./bindings.ts";
import { chooseProjection, usualProjection } from "./projection.ts";
import { secretResource } from "./registry.ts";
import { isRepositoryName } from "./scope.ts";
import type { BindingDetail, Secret, SecretBinding } from "./types.ts";
import { bindingDetails, bindingKeeper } from "./rights.ts";
import { findPlaybook, playbookResource } from "../packs/playbooks.ts";

type Scope = Pick<SecretBinding, "scope_kind" | "scope_id">;
type Asked =
  & Scope
  & Partial<Pick<SecretBinding, "projection_kind" | "projection" | "declared_name">>;

/**
 * Binding the same secret to the same place again renews it for the playbook's present pack. A
 * stale or lapsed binding, or one for the caller's launches alone, gives way to another secret.
 */
export async function bindSecret(context: Context, secret: Secret, asked: Asked) {
  const { db, caller } = context;
  const { scope_kind, scope_id, declared_name = secret.name } = asked;
  const pinned = await enterScope(context, asked);
  const declared = pinned?.description.secrets.find(({ name }) => sameName(name, declared_name));
  const slot = { declared_name, ...chooseProjection(secret, declared_name, asked, declared) };
  const asDeclared = declared && usualProjection(declared).projection === slot.projection;
  const only_for = pinned
    ? await whomItServes(context, scope_id, pinned.owner, {
      personal: Boolean(asDeclared) || slot.projection_kind === "git",
      choosesCode: isForPack(slot) && !asDeclared,
    })
    : null;
  return db.exclusively(`bindings:${scope_kind}:${scope_id}`, async () => {
    const beside = await bindingDetails(
      context,
      sql`scope_kind = ${scope_kind} and scope_id = ${scope_id}
        and only_for is not distinct from ${only_for}`,
    );
    for (const other of beside.filter((other) => clash(other, slot))) {
      if (other.secret_id === secret.id) {
        await db.rows(sql`delete from secret_bindings where id = ${other.id}`);
      } else if (other.stale || !other.rests_on || only_for) await unbind(context, other);
      else {
        const place = `"${other.declared_name}" (${other.projection})`;
        throw new ApiError(409, `another secret is bound there as ${place}; unbind it first`);
      }
    }
    const id = newId();
    const row = {
      id,
      secret_id: secret.id,
      scope_kind,
      scope_id,
      only_for,
      ...slot,
      playbook: pinned && scope_id,
      pack_digest: pinned?.pack_digest,
      created_by: caller.actor,
    };
    await db.rows(sql`insert into secret_bindings ${values(row)}`);
    const [after] = await bindingDetails(context, sql`b.id = ${id}`);
    if (!after.rests_on) {
      const keeper = await bindingKeeper(context, after);
      const message = `${secret.owner} has not shared "${secret.name}" with ${keeper} or with you`;
      throw invalid("id", `${message}, and being an administrator is no right to lend it`);
    }
    await record(context, after, `bound ${secret.name} to ${placeName(after)}`, { after });
    return after;
  });
}

/** `cause` is for one that nobody asked to remove. Call it in a transaction. */
export async function unbind(context: Context, before: BindingDetail, cause = ""): Promise<void> {
  await context.db.rows(sql`delete from secret_bindings where id = ${before.id}`);
  const note = `unbound ${before.secret_name} from ${placeName(before)}`;
  await record(context, before, cause ? `${note}, as ${cause}` : note, { before });
}

export function placeName({ scope_kind, scope_id, only_for }: SecretBinding): string {
  return `the ${scope_kind} ${scope_id}`.trim() + (only_for ? `, for ${only_for} alone` : "");
}

/** In the secret's log, and in the playbook's too if that has another owner. */
async function record(
  context: Context,
  { secret_id: id, secret_name: name, secret_owner: owner, ...binding }: BindingDetail,
  note: string,
  change: Pick<Audited, "before" | "after">,
): Promise<void> {
  const entry = { note, ...change };
  const secret = secretResource({ id, name, owner });
  await audit(context, { ...entry, action: "secret:bind", resource: secret });
  if (binding.scope_kind !== "playbook") return;
  const resource = playbookResource(await findPlaybook(context.db, binding.scope_id));
  if (resource.owner !== owner) {
    await audit(context, { ...entry, action: "playbook:bind", resource });
  }
}

async function enterScope(context: Context, { scope_kind, scope_id }: Scope) {
  if (scope_kind === "playbook") {
    if (!scope_id) throw invalid("scope_id", "name the playbook to bind it to in scope_id");
    const pinned = await pinnedPack(context.db, scope_id);
    const { owner } = pinned;
    await authorize(context, "playbook:launch", { type: "playbook", id: scope_id, owner });
    return pinned;
  }
  await authorize(context, "platform:update", { type: "platform" });
  if (scope_kind === "platform" ? scope_id === "" : isRepositoryName(scope_id)) return;
  const rule = scope_kind === "platform" ? "takes no id" : "is named as OWNER/REPOSITORY";
  throw invalid("scope_id", `the ${scope_kind} scope ${rule}`);
}

/**
 * Whoever looks after a playbook binds for all its launches. Someone who may only launch it brings
 * a secret for their own, and so cannot change what anyone else's run is given.
 */
async function whomItServes(
  context: Context,
  id: string,
  owner: Principal,
  { personal, choosesCode }: { personal: boolean; choosesCode: boolean },
): Promise<Principal | null> {
  const { access, caller } = context;
  // A variable or a file that the pack did not ask for, such as BASH_ENV, can be code.
  const resource = { type: "playbook" as const, id, owner, hostCode: choosesCode };
  if (!personal) await authorize(context, "playbook:bind", resource);
  const { allowed } = await access.decide(caller, "playbook:bind", resource);
  return allowed ? null : caller.principal;
}
