// From a credential to a caller.

import { randomBytes } from "node:crypto";
import type { Controller } from "../../base/context.ts";
import type { Database } from "../../base/store/database.ts";
import { sha256 } from "../../base/store/ids.ts";
import { type Sql, sql } from "../../base/store/sql.ts";
import type { Caller, Principal } from "../../base/auth_types.ts";

/** The first administrator, and whom the configured token acts as. */
export const FIRST_ADMIN = "admin";

export async function authenticate(
  { db, config, operatorToken }: Controller,
  { bearer, session }: { bearer?: string; session?: string },
): Promise<Caller | undefined> {
  const presented = bearer ?? session;
  if (!presented) return;
  // Comparing hashes tells a guesser nothing by its timing.
  const hash = sha256(presented);
  const live = sql`hash = ${hash} and expires_at > now()`;
  if (bearer === undefined) {
    return await userCaller(db, sql`(select login from sessions where ${live})`, "session");
  }
  if ([config.apiToken, operatorToken].some((token) => token && sha256(token) === hash)) {
    return callerFor(FIRST_ADMIN, "api_token");
  }
  if (bearer.startsWith("crr_")) return await runCaller(db, live);
  if (bearer.startsWith("crt_")) return await turnCaller(db, live);
  const usable = sql`${live} and revoked_at is null`;
  await db.rows(sql`
    update api_keys set used_at = now()
    where ${usable} and (used_at is null or used_at < now() - interval '1 minute')`);
  return await userCaller(db, sql`(select login from api_keys where ${usable})`, "api_key");
}

/** Nobody, once they have been removed. `login` may be a subquery. */
export async function userCaller(
  db: Database,
  login: string | Sql,
  credential: Caller["credential"],
): Promise<Caller | undefined> {
  const user = await db.row<{ login: string }>(
    sql`select login from users where login = ${login} and removed_at is null`,
  );
  return user && callerFor(user.login, credential);
}

function callerFor(login: string, credential: Caller["credential"]): Caller {
  const principal: Principal = `user:${login}`;
  return { principal, actor: principal, login, credential };
}

/** Booking a run deletes its tokens, but another controller may be minting one just then. */
async function runCaller(db: Database, live: Sql): Promise<Caller | undefined> {
  const run = await db.row<{ id: string; parent: string | null }>(sql`
    select id, rerun_of as parent from runs
    where id = (select run_id from run_tokens where ${live}) and ended_at is null`);
  return run && tokenCaller(run);
}

/** To the policy a turn is a run, so its token reaches nothing but its own evidence. */
async function turnCaller(db: Database, live: Sql): Promise<Caller | undefined> {
  const turn = await db.row<{ id: string }>(
    sql`select turn_id as id from turn_tokens where ${live}`,
  );
  return turn && tokenCaller({ id: turn.id, parent: null });
}

function tokenCaller(run: NonNullable<Caller["run"]>): Caller {
  const principal: Principal = `run:${run.id}`;
  return { principal, actor: principal, credential: "run_token", run };
}

/** `<prefix>_<id>_<secret>`, and the hash that is stored in its place. */
export function mintToken(prefix: string): { id: string; token: string; hash: string } {
  const id = randomBytes(6).toString("hex");
  const token = `${prefix}_${id}_${randomBytes(32).toString("hex")}`;
  return { id, token, hash: sha256(token) };
}

export function secondsFromNow(seconds: number): string {
  return new Date(Date.now() + seconds * 1000).toISOString();
}
