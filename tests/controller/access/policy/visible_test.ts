import assert from "node:assert/strict";
import * as fc from "fast-check";
import { readConfig } from "../../../../controller/base/config.ts";
import { cedarAccess } from "../../../../controller/access/policy/mod.ts";
import { openDatabase } from "../../../../controller/base/store/open.ts";
import { joined, sql } from "../../../../controller/base/store/sql.ts";
import { dataFolder } from "../../../support/controller.ts";
import { insertRun } from "../teams/support.ts";

const OWNERS = ["user:ada", "user:bob", "user:cy", "team:ml", "team:ops", "team:web"];
const PLAYBOOKS = OWNERS.map((owner, index) => ({ id: `p${index}`, owner }));
const RUNS = OWNERS.flatMap((owner, index) => [
  { id: `r${index}`, owner, playbook: `p${index}` },
  { id: `s${index}`, owner, playbook: "p3" },
]);

const oneOf = (items) => fc.constantFrom(...items);
const owner = oneOf(OWNERS);
const entity = oneOf([
  ...PLAYBOOKS.map(({ id }) => `Playbook::"${id}"`),
  ...RUNS.map(({ id }) => `Run::"${id}"`),
]);
const role = oneOf(["member", "maintainer", "owner"]);
const share = oneOf(["viewer", "launcher", "editor"]);

const atom = fc.oneof(
  owner.map((name) => `resource.owner == "${name}"`),
  fc.tuple(owner, owner).map((names) => `${JSON.stringify(names)}.contains(resource.owner)`),
  owner.map((name) => `{ it: "${name}" } == { it: resource.owner }`),
  owner.map((name) => `principal.hasTag("${name}")`),
  entity.map((name) => `resource == ${name}`),
  entity.map((name) => `resource in [${name}]`),
  role.map((name) => `resource.owner_role == "${name}"`),
  share.map((name) => `resource.share == "${name}"`),
  oneOf([
    'resource.owner_kind == "team"',
    'resource.owner_role == ""',
    'resource.share == ""',
    "resource is Run",
    "principal.hasTag(resource.owner)",
    "resource.owner == principal.acting_as",
    'principal.login like "a*"',
    'context.credential == "api_key"',
  ]),
);
const literal = fc.oneof(atom, atom.map((test) => `!(${test})`));
const condition = fc.tuple(
  fc.array(literal, { minLength: 1, maxLength: 3 }),
  oneOf([" && ", " || "]),
)
  .map(([tests, operator]) => tests.join(operator));
const rule = fc.tuple(oneOf(["permit", "permit", "forbid"]), condition);

const scene = fc.record({
  rules: fc.array(rule, { minLength: 1, maxLength: 4 }),
  members: fc.array(
    fc.tuple(oneOf(["ml", "ops"]), oneOf(["user:ada", "group:staff", "team:ml"]), role),
    { minLength: 1, maxLength: 3 },
  ),
  shares: fc.array(
    fc.tuple(
      oneOf([...PLAYBOOKS, ...RUNS].map(({ id }) => id)),
      oneOf(["user:ada", "group:staff", "team:ml", "user:bob"]),
      share,
      oneOf([null, null, "2001-01-01T00:00:00Z", "2999-01-01T00:00:00Z"]),
    ),
    { minLength: 1, maxLength: 8, size: "max" },
  ),
  principal: oneOf(["user:ada", "user:ada", "user:ada", "team:ml"]),
  credential: oneOf(["session", "api_key"]),
});

async function fill(db) {
  await db.script(`
    insert into users (login, groups) values ('ada', '["staff"]');
    insert into teams (id, name) values ('ml', ''), ('ops', '');
    insert into packs values ('d', '', '{}');`);
  for (const { id, owner } of PLAYBOOKS) {
    await db.rows(sql`insert into playbooks values (${id}, '', ${owner}, '{}', 'd', '', '')`);
  }
  for (const run of RUNS) await insertRun(db, run);
  await db.script(`insert into ledger (run_id, kind, owner, cost_usd)
    select id, 'run', owner, 1 from runs`);
}

async function stage(db, { rules, members, shares }) {
  const text = rules.map(([effect, condition], index) =>
    `@id("r${index}") ${effect} (principal is Person, action, resource) when { ${condition} };`
  ).join("\n");
  const rows = (rows) => sql`values ${joined(rows.map((row) => sql`(${joined(row)})`))}`;
  const grants = shares.map((row) => [row[0].startsWith("p") ? "playbook" : "run", ...row]);
  await db.script("delete from policy_sets; delete from team_members; delete from shares");
  await db.rows(sql`insert into policy_sets values ('x', ${text}, '', '', now(), true)`);
  await db.rows(sql`insert into team_members ${rows(members)} on conflict do nothing`);
  await db.rows(sql`insert into shares ${rows(grants)} on conflict do nothing`);
}

Deno.test("under any policy set, a list holds exactly what may be read", async () => {
  await using folder = await dataFolder({ migrated: true });
  const config = readConfig({}, { dataDir: folder.dir });
  await using db = await openDatabase(config);
  await fill(db);
  const access = cedarAccess({ db, config });
  let partial = 0;

  const agrees = fc.asyncProperty(scene, async ({ principal, credential, ...scene }) => {
    await stage(db, scene);
    const caller = { principal, actor: "user:ada", login: "ada", credential };
    const listed = async (type, table, columns) => {
      const visible = await access.visible(caller, type, columns);
      const id = columns?.id ?? sql`id`;
      const rows = await db.rows(sql`select ${id} as id from ${table} where ${visible}`);
      return rows.map(({ id }) => id).sort();
    };
    const readable = async (type, rows) => {
      const ids = [];
      for (const { id, owner } of rows) {
        if ((await access.decide(caller, `${type}:read`, { type, id, owner })).allowed) {
          ids.push(id);
        }
      }
      return ids.sort();
    };
    const runs = await readable("run", RUNS);
    assert.deepEqual(
      await listed("playbook", sql`playbooks`),
      await readable("playbook", PLAYBOOKS),
    );
    assert.deepEqual(await listed("run", sql`runs`), runs);
    assert.deepEqual(
      await listed("run", sql`ledger`, { id: sql`run_id`, owner: sql`owner` }),
      runs,
    );
    if (runs.length > 0 && runs.length < RUNS.length) partial++;
  });
  const numRuns = Number(Deno.env.get("RUNS") ?? 50);
  await fc.assert(agrees, { seed: 2026, numRuns });
  assert.ok(partial > numRuns / 4, `only ${partial} sets showed some runs and hid others`);
});
