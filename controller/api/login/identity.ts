// From an identity provider's claims to a person here.

import { isDeepStrictEqual } from "node:util";
import { audit } from "../../access/audit.ts";
import type { Controller } from "../../base/context.ts";
import { ApiError } from "../../base/errors.ts";
import type { Database } from "../../base/store/database.ts";
import { sql, values } from "../../base/store/sql.ts";
import { configuredMembers } from "../../access/teams/directory.ts";
import { loginName } from "../../access/teams/names.ts";
import { userResource } from "../../access/teams/people.ts";
import { isAdmin, matches, resolveRoles } from "../../access/teams/roles.ts";
import type { Profile } from "../../access/teams/types.ts";
import type { Claims } from "./oidc.ts";
import type { OidcSettings } from "./settings.ts";

function claimedProfile(claims: Claims, settings: OidcSettings): Profile {
  const { loginClaim, groupsClaim } = settings;
  const verified = String(claims.email_verified) === "true" && typeof claims.email === "string";
  const email = verified ? String(claims.email).toWellFormed().toLowerCase() : null;
  const name = loginClaim ? claims[loginClaim] : claims.preferred_username ?? email ?? claims.sub;
  const login = loginName.safeParse(name).data;
  if (!login) {
    throw new ApiError(
      403,
      `${JSON.stringify(name ?? null)} cannot be a login. An administrator can name a better ` +
        "claim in CONTROLLER_OIDC_LOGIN_CLAIM.",
    );
  }
  if (loginClaim === "email" && String(claims.email_verified) === "false") {
    throw new ApiError(403, `the identity provider has not verified the address ${login}`);
  }
  const groups = [claims[groupsClaim]].flat()
    .filter((group): group is string => typeof group === "string" && !/\p{C}/u.test(group));
  return { login, email, groups };
}

/**
 * Gives the login of whoever the claims describe. A login stays with the first identity that used
 * it, so a name changed at the provider takes over nobody. `signedIn` is the browser's session.
 */
export function admitIdentity(
  { db, config }: Controller,
  claims: Claims,
  { settings, signedIn }: { settings: OidcSettings; signedIn?: string },
): Promise<string> {
  const identity = `${claims.iss} ${claims.sub}`;
  const claimed = claimedProfile(claims, settings);
  return db.exclusively("access", async () => {
    const known = await db.row<Profile & { identity: string | null; removed: boolean }>(sql`
      select login, email, groups, identity, removed_at is not null as removed from users
      where identity = ${identity} or login = ${claimed.login}
      order by identity is not distinct from ${identity} desc`);
    const profile = { ...claimed, login: known?.login ?? claimed.login };
    const { login, email, groups } = profile;
    if (known?.removed) throw new ApiError(403, `${login} has been removed from this controller`);
    const mayConnect = signedIn === login ||
      isAdmin(resolveRoles(profile, configuredMembers(config)));
    if (known && known.identity !== identity && (known.identity !== null || !mayConnect)) {
      throw new ApiError(
        403,
        `the login ${login} belongs to an account that this identity is not connected to. If it ` +
          "is yours, ask an administrator for a sign-in link, follow it, then sign in here again.",
      );
    }
    if (settings.allow.length > 0 && !settings.allow.some((rule) => matches(rule, profile))) {
      throw new ApiError(403, `${login} is not among those whom CONTROLLER_OIDC_ALLOW admits`);
    }
    await db.rows(sql`
      insert into users ${values({ login, identity, email, groups })}
      on conflict (login) do update
        set identity = excluded.identity, email = excluded.email, groups = excluded.groups`);
    await auditArrival(db, profile, known);
    return login;
  });
}

/** An address and groups grant rights, so a change of them is a change of access. */
async function auditArrival(
  db: Database,
  { login, email, groups }: Profile,
  known?: Profile & { identity: string | null },
): Promise<void> {
  const after = { email, groups: groups.toSorted() };
  const before = known && { email: known.email, groups: known.groups.toSorted() };
  if (known?.identity && isDeepStrictEqual(before, after)) return;
  const resource = userResource(login);
  const caller = {
    actor: resource.owner,
    principal: resource.owner,
    credential: "session",
  } as const;
  const note = known?.identity
    ? "signed in with another address or other groups"
    : "first signed in through the identity provider";
  await audit({ db, caller }, { action: "user:create", resource, note, before, after });
}
