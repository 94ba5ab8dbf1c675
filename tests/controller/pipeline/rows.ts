// Rows that would take several turns to come by honestly.

import { mintToken } from "../../../controller/access/auth/authenticate.ts";
import { newId } from "../../../controller/base/store/ids.ts";
import { json, sql, values } from "../../../controller/base/store/sql.ts";

export const REPORT = {
  stages: [{ name: "freeze", passed: true, detail: "" }],
  digest: "v1:0",
  cost: 0,
};

export const LOOP = {
  "crucible.toml": `[repo]\nurl = "https://git.invalid/app.git"\n[agent]\nbackend = "command"
agent_cmd = "true"\ngoal = "Raise it"\n[judge]\nmeasure_cmd = "true"\ndirection = "higher"\n`,
};

export async function insertIssue(db, fields = {}) {
  const row = {
    ...{ id: `scenario:${newId()}`, kind: "github", owner: "user:admin", repo: "acme/app" },
    ...{ title: "Raise the value", body: "", text_hash: "", ...fields },
  };
  await db.rows(sql`insert into issues ${values(row)}`);
  return row.id;
}

/** Makes it the issue's present scope. */
export async function insertScope(db, issue, pack_digest, fields = {}) {
  const row = { id: newId(), issue, pack_digest, frozen_issue_hash: "", report: json(REPORT) };
  await db.rows(sql`insert into scopes ${values({ ...row, ...fields })}`);
  await db.rows(sql`update issues set scope_id = ${row.id} where id = ${issue}`);
}

/** A live turn on a target that no controller here tends. */
export async function insertTurn(db, issue, fields = {}) {
  const row = {
    ...{ id: newId(), kind: "scope", issue, owner: "user:admin", text_hash: "", target: "away" },
    ...{ brief: json({ repo: "acme/app", overrides: {} }), max_cost: 1, max_secs: 3600, ...fields },
  };
  await db.rows(sql`insert into turns ${values(row)}`);
  return row.id;
}

export async function turnToken(db, turn_id) {
  const { token, hash } = mintToken("crt");
  const expires_at = new Date(Date.now() + 3600_000).toISOString();
  await db.rows(sql`insert into turn_tokens ${values({ hash, turn_id, expires_at })}`);
  return token;
}
