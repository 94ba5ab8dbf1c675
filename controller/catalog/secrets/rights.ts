// Who may send a secret somewhere, and whose launch may be given one.

import { audit } from "../../access/audit.ts";
import { authorize } from "../../access/auth/authorize.ts";
import type { Context } from "../../base/context.ts";
import { ApiError, notFound } from "../../base/errors.ts";
import { findSecret, secretResource } from "./registry.ts";
import type { Secret, SecretBinding } from "./types.ts";

/** One that the caller may not read is refused in the same words as one that does not exist. */
export async function bindableSecret(
  context: Context,
  key: string,
  owner: string = context.caller.principal,
): Promise<Secret> {
  const secret = await findSecret(context.db, key, owner);
  await authorize(context, "secret:bind", secretResource(secret)).catch((error) => {
    throw error.status === 404 ? notFound("secret", key) : error;
  });
  return secret;
}

/**
 * A binding for every launch is its own permission, which only a `forbid` overrides. A personal one
 * serves only while its holder may still use the secret.
 */
export async function checkUse(context: Context, bindings: SecretBinding[]): Promise<void> {
  const { db, access, caller } = context;
  const action = "secret:use";
  for (const { secret_id, only_for, declared_name } of bindings) {
    const resource = secretResource(await findSecret(db, secret_id));
    const principal = only_for ?? caller.principal;
    const decision = await access.decide({ ...caller, principal }, action, resource);
    const { allowed, rule, reason } = decision;
    if (allowed || (!only_for && rule === "default-deny")) continue;
    await audit({ db, caller, decision }, { action, resource });
    const explained = reason ? `: ${reason}` : "";
    const why = rule === "default-deny" ? "; bind another in its place" : explained;
    const message = `${principal} may not use the secret bound as "${declared_name}"${why}`;
    throw new ApiError(403, `${message} (rule: ${rule})`, { rule });
  }
}
