// What deciding access costs the run list: 100,000 runs of 500 owners, on a real Postgres.
//
//   deno run -A --no-check tests/bench/access.ts

import { copyPlaybook, PACK, startInProcess } from "../controller/access/teams/support.ts";
import { startPostgres } from "../services/support/postgres.ts";

await using postgres = await startPostgres();
await using server = await startInProcess({ DATABASE_URL: postgres.url });
const { admin, db, signIn } = server;
await admin.offer("seed", PACK);
await db.script(`
  insert into teams (id, name) select 't' || n, '' from generate_series(0, 499) as n;
  insert into runs (id, key, playbook, pack_digest, lane, owner, launched_by, origin, max_cost,
      max_secs, target, status)
    select lpad(n::text, 9, '0'), n, 'p' || team, '', 'playbook', 'team:t' || team, '', 'manual',
      1, 60, 'local', 'finished'
    from generate_series(1, 100000) as n,
      lateral (select case when n % 2 = 0 then 0 else n / 2 % 500 end as team) as half_in_one;
  analyze`);

async function person(login, { teams = [], shares = [] }) {
  const client = await signIn(login);
  for (const team of teams) await admin.put(`/teams/t${team}/members/user:${login}`);
  for (const team of shares) {
    await copyPlaybook(db, "seed", `p${team}`, `team:t${team}`);
    await admin.put(`/playbooks/p${team}/shares/user:${login}`);
  }
  return client;
}

const ten = (from) => Array.from({ length: 10 }, (_, index) => from + index);
const callers = {
  "an administrator": admin,
  "in a team with half of the runs": await person("a", { teams: [0] }),
  "in ten small teams": await person("b", { teams: ten(1) }),
  "ten teams and ten shares": await person("c", { teams: ten(1), shares: ten(20) }),
  "may see nothing": await person("d", {}),
};

for (const [name, client] of Object.entries(callers)) {
  const times = [];
  for (let round = 0; round < 350; round++) {
    const began = performance.now();
    await client.get("/runs");
    if (round >= 50) times.push(performance.now() - began);
  }
  times.sort((a, b) => a - b);
  const at = (share) => times[Math.floor(times.length * share)].toFixed(1);
  console.log(`${name.padEnd(34)} median ${at(0.5)} ms, p95 ${at(0.95)} ms`);
}
