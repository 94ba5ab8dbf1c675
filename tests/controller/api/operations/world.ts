// Two teams on one controller, and a client for each actor.

import { sql } from "../../../../controller/base/store/sql.ts";
import { OWNED } from "../../../../controller/access/teams/owned.ts";
import { client } from "../../../support/controller.ts";
import { turnToken } from "../../pipeline/rows.ts";
import { insertRun, PACK, runToken, startInProcess } from "../../access/teams/support.ts";
import { ENV, FIXTURES } from "./samples.ts";
import { PEOPLE } from "./who.ts";

/** In the name of the team and of all that it owns. */
export const CANARY = "cerulean";

export const MEMBERS = [
  { member: "user:owner", role: "owner" },
  { member: "user:maintainer", role: "maintainer" },
  { member: "team:interns", role: "maintainer" },
];

export async function openWorld() {
  await using stack = new AsyncDisposableStack();
  const server = stack.use(await startInProcess({ ...ENV, CONTROLLER_OPERATORS: "operator" }));
  const { db, url, admin } = server;
  const as = { anonymous: client(url) };
  for (const login of [...PEOPLE, "removed"]) as[login] = await server.signIn(login);
  as.admin_key = server.as((await as.admin.post("/keys", { name: "tests" })).token);
  as.acting = server.actingAs(as.owner, `team:${CANARY}`);
  await admin.delete("/users/removed");
  await as.owner.post("/teams", { id: "interns", members: [{ member: "user:member" }] });
  await as.owner.post("/teams", { id: "annex" });
  await as.outsider.post("/teams", { id: "rivals" });
  await admin.offer("on-offer", PACK);
  const theirs = await insertRun(db, { owner: "team:rivals", status: "running" });
  as.other_run = server.as(await runToken(db, theirs));

  const kept = new Map();
  let names = 0;
  const world = {
    ...server,
    as,
    team: `team:${CANARY}`,
    /** What strangers must never be told, unless they said it first. */
    secrets: new Set([CANARY]),
    name: () => `${CANARY}-${++names}`,
    async fresh(type) {
      const id = await FIXTURES[type](world);
      world.secrets.add(id);
      if (!OWNED.find((owned) => owned.type === type)?.path) return id;
      await db.rows(sql`
        insert into shares select ${type}, ${id}, 'user:' || role, role
        from unnest(array['viewer', 'launcher', 'editor']) as role`);
      return id;
    },
    async the(type) {
      if (!kept.has(type)) kept.set(type, await world.fresh(type));
      return kept.get(type);
    },
  };
  const owned = stack.move();
  return Object.assign(world, { [Symbol.asyncDispose]: () => owned.disposeAsync() });
}

/** Makes the team, one real run of its playbook, a live run, and one of every fixture. */
export async function populate(world) {
  const { as, db, controller: { config } } = world;
  await as.owner.post("/teams", { id: CANARY, members: MEMBERS });
  const playbook = await world.the("playbook");
  config.maxConcurrent = 2;
  const run = await as.member.ended(await as.member.launch(playbook));
  config.maxConcurrent = 0;
  if (run.status !== "finished") throw new Error(`the run ended ${run.status}: ${run.reason}`);
  await db.rows(sql`update ledger set cost_usd = 7.25 where run_id = ${run.id}`);
  world.run = run.id;
  world.live = await insertRun(db, {
    ...{ playbook, owner: world.team, pack_digest: run.pack_digest, rerun_of: run.id },
    ...{ status: "running", lane: "scored", cost_usd: 0.5, launched_by: run.launched_by },
  });
  as.run = client(world.url, { authorization: `Bearer ${await runToken(db, world.live)}` });
  world.secrets.add(world.run).add(world.live);
  for (const type of Object.keys(FIXTURES)) await world.the(type);
  as.turn = client(world.url, {
    authorization: `Bearer ${await turnToken(db, await world.the("turn"))}`,
  });
}
