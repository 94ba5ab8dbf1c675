import * as z from "zod";
import { audit } from "../../../access/audit.ts";
import { mintToken, secondsFromNow } from "../../../access/auth/authenticate.ts";
import type { Action, Principal } from "../../../base/auth_types.ts";
import type { Context } from "../../../base/context.ts";
import { sql, values } from "../../../base/store/sql.ts";
import { operation } from "../operation.ts";
import { pageText, paging, readPage, stored } from "../support.ts";

export interface ApiKey {
  id: string;
  name: string;
  owner: Principal;
  state: "live" | "expired" | "revoked";
  created_at: string;
  expires_at: string;
  used_at: string | null;
}

/** The only time that the token is shown. */
export type NewApiKey = ApiKey & { token: string };

const KEY = sql`id, name, owner, created_at, expires_at, used_at, case
  when revoked_at is not null then 'revoked' when expires_at <= now() then 'expired' else 'live'
  end as state`;

function auditKey(context: Context, action: Action, { id, owner, name }: ApiKey): Promise<void> {
  return audit(context, { action, resource: { type: "api_key", id, owner, name } });
}

export const KEY_OPERATIONS = [
  operation({
    name: "list_keys",
    summary: "List API keys",
    route: "GET /keys",
    input: z.strictObject(paging),
    action: "api_key:list",
    personal: true,
    async handler({ db, access, caller }, input) {
      const where = [await access.visible(caller, "api_key")];
      return readPage<ApiKey>(db, { select: sql`select ${KEY} from api_keys`, where }, input);
    },
    command: {
      name: "keys",
      mcp: false,
      text: pageText<ApiKey>(
        ["ID", "NAME", "OWNER", "STATE", "EXPIRES"],
        (key) => [key.id, key.name, key.owner, key.state, key.expires_at],
      ),
    },
  }),
  operation({
    name: "create_key",
    summary: "Make an API key that acts as you",
    route: "POST /keys",
    status: 201,
    input: z.strictObject({
      name: z.string().trim().min(1).max(100).describe("what it is for"),
      expires_in_days: z.number().positive().max(3650).default(90).describe("how long it lasts"),
    }),
    action: "api_key:create",
    personal: true,
    async handler(context, { name, expires_in_days }): Promise<NewApiKey> {
      const { db, caller: { login, actor: owner } } = context;
      const { id, token, hash } = mintToken("crk");
      const expires_at = secondsFromNow(expires_in_days * 24 * 3600);
      const row = values({ id, hash, name, login, owner, expires_at });
      return await db.transaction(async () => {
        const [key] = await db.rows<ApiKey>(sql`insert into api_keys ${row} returning ${KEY}`);
        await auditKey(context, "api_key:create", key);
        return { ...key, token };
      });
    },
    command: { name: "key-create", args: ["name"], mcp: false, text: ({ token }) => token },
  }),
  operation({
    name: "revoke_key",
    summary: "Revoke an API key",
    route: "DELETE /keys/{id}",
    action: "api_key:delete",
    personal: true,
    resource: stored("api_key", "api_keys"),
    handler: (context, { id }) =>
      context.db.transaction(async () => {
        const [key] = await context.db.rows<ApiKey>(sql`
          update api_keys set revoked_at = coalesce(revoked_at, now())
          where id = ${id} returning ${KEY}`);
        await auditKey(context, "api_key:delete", key);
        return key;
      }),
    command: { name: "key-revoke", mcp: false, text: ({ id }) => `revoked ${id}` },
  }),
];
