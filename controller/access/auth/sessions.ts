// One-time sign-in links, and the browser sessions that they start.

import * as z from "zod";
import type { Controller } from "../../base/context.ts";
import type { Database } from "../../base/store/database.ts";
import { sha256 } from "../../base/store/ids.ts";
import { joined, sql, values } from "../../base/store/sql.ts";
import { loginName } from "../teams/names.ts";
import { ensureUser } from "../teams/people.ts";
import { administrators } from "../teams/store.ts";
import { conflict } from "../../base/errors.ts";
import { mintToken, secondsFromNow } from "./authenticate.ts";

export const SESSION_SECS = 14 * 24 * 3600;
const LINK_SECS = 24 * 3600;

export const signInRequest = z.strictObject({
  login: loginName,
  admin: z.boolean().default(false).describe("make them an administrator"),
  existing: z.boolean().default(false)
    .describe("the login exists, and the link is to sign its holder in as that person"),
  reinstate: z.boolean().default(false).describe("let someone who was removed back in"),
});

export interface SignInLink {
  url: string;
  login: string;
  expires_at: string;
}

/** Whoever opens it becomes that person, so it says whom it is for, and ends their other links. */
export function createSignInLink(
  { db, url }: { db: Database; url: string },
  { login, admin, existing, reinstate }: z.input<typeof signInRequest>,
  { endsOthers = true } = {},
): Promise<SignInLink> {
  return db.exclusively("access", async () => {
    const known = await db.row<{ removed_at: string | null }>(
      sql`select removed_at from users where login = ${login}`,
    );
    if (known?.removed_at && !reinstate) {
      throw conflict("login", `${login} was removed; reinstate them, or choose another login`);
    }
    if (known && !known.removed_at && !existing) {
      const ways = "choose another login, or make a new link for that existing person";
      throw conflict("login", `${login} already exists; ${ways}`);
    }
    const { token, hash } = mintToken("crl");
    const expires_at = secondsFromNow(LINK_SECS);
    await ensureUser(db, login, admin);
    if (endsOthers) await db.rows(sql`delete from sign_in_links where login = ${login}`);
    await db.rows(sql`insert into sign_in_links ${values({ hash, login, expires_at })}`);
    return { url: `${url}/auth/link?token=${token}`, login, expires_at };
  });
}

/** Uses the link up, and returns whom it was for. */
export async function redeemLink(db: Database, token: string): Promise<string | undefined> {
  const link = await db.row<{ login: string }>(sql`
    delete from sign_in_links
    where hash = ${sha256(token)} and expires_at > now() returning login`);
  return link?.login;
}

/** Returns the cookie's value. */
export async function startSession(db: Database, login: string): Promise<string> {
  const { token, hash } = mintToken("crs");
  const expires_at = secondsFromNow(SESSION_SECS);
  await db.rows(sql`insert into sessions ${values({ hash, login, expires_at })}`);
  await db.rows(sql`update users set signed_in_at = now() where login = ${login}`);
  return token;
}

export async function endSession(db: Database, token: string): Promise<void> {
  await db.rows(sql`delete from sessions where hash = ${sha256(token)}`);
}

/** Adds the first administrator to a new database. Gives their link until one has signed in. */
export async function firstSignInLink(
  controller: Controller,
  login: string,
): Promise<SignInLink | undefined> {
  const admins = joined([null, ...await administrators(controller)]);
  const isSettled = await controller.db.row(sql`
    select from users where (signed_in_at is not null and login in (${admins}))
      or (login = ${login} and removed_at is not null)`);
  if (isSettled) return;
  // Nobody asked for this one, and the operator may have made another while the server was down.
  const request = { login, admin: true, existing: true };
  return await createSignInLink(controller, request, { endsOthers: false });
}
