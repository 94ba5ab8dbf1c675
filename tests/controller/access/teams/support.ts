// A controller in this process, and rows that would be slow to come by honestly.

import { mintToken } from "../../../../controller/access/auth/authenticate.ts";
import { readConfig } from "../../../../controller/base/config.ts";
import { serve } from "../../../../controller/commands/start.ts";
import { newId } from "../../../../controller/base/store/ids.ts";
import { sql, values } from "../../../../controller/base/store/sql.ts";
import {
  ADMIN_TOKEN,
  ANYONE,
  client,
  dataFolder,
  playbookFiles,
  redeem,
} from "../../../support/controller.ts";

export const PACK = playbookFiles(
  `a = command(name = "a", run = "echo hi > a.txt; echo {}", emits_files = ["a.txt"])
workflow(type = "playbook", tasks = [a])`,
);

/** Launches stay queued unless CONTROLLER_MAX_CONCURRENT_RUNS is given. */
export async function startInProcess(env = {}, { dataDir, port = 0 } = {}) {
  await using stack = new AsyncDisposableStack();
  dataDir ??= stack.use(await dataFolder({ embedded: !env.DATABASE_URL, migrated: true })).dir;
  const settings = {
    PATH: Deno.env.get("PATH"),
    HOME: Deno.env.get("HOME"),
    DENO_DIR: Deno.env.get("DENO_DIR") ?? "",
    CONTROLLER_API_TOKEN: ADMIN_TOKEN,
    CONTROLLER_MAX_CONCURRENT_RUNS: "0",
    CONTROLLER_LOCAL_ISOLATION: "off",
    ...env,
  };
  const errors = [];
  const log = (level, message, fields) => level === "error" && errors.push({ message, ...fields });
  const { controller, ownUrl: url } = stack.use(
    await serve(readConfig(settings, { dataDir, addr: `127.0.0.1:${port}` }), log),
  );
  const as = (token) => client(url, { authorization: `Bearer ${token}` });
  const admin = as(ADMIN_TOKEN);
  const owned = stack.move();
  return {
    ...{ url, controller, db: controller.db, errors, as, admin },
    async signIn(login, options) {
      const link = await admin.post("/sign-in-links", { login, ...ANYONE, ...options });
      return client(url, { cookie: await redeem(link.url) });
    },
    actingAs: (who, team) => client(url, { ...who.headers, "x-crucible-act-as": team }),
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

/** Another playbook with the pack of one that is registered. */
export async function copyPlaybook(db, from, id, owner) {
  await db.rows(sql`
    insert into playbooks (id, description, owner, source, pack_digest, lane, schema_digest)
    select ${id}, ${id}, ${owner}, source, pack_digest, lane, schema_digest
    from playbooks where id = ${from}`);
  await db.rows(sql`
    insert into pack_approvals (playbook, pack_digest)
    select ${id}, pack_digest from pack_approvals where playbook = ${from}`);
  return id;
}

/** A run on a target that no controller here tends. */
export async function insertRun(db, fields) {
  const id = newId();
  const row = {
    ...{ id, key: `playbook:${fields.playbook ?? ""}:${id}`, pack_digest: "", lane: "playbook" },
    ...{ launched_by: "user:admin", origin: "manual", max_cost: 1, max_secs: 3600 },
    ...{ target: "elsewhere", ...fields },
  };
  await db.rows(sql`insert into runs ${values(row)}`);
  return id;
}

export async function runToken(db, id) {
  const { token, hash } = mintToken("crr");
  await db.rows(sql`insert into run_tokens values (${hash}, ${id}, now() + interval '1 day')`);
  return token;
}
