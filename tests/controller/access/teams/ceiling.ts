// One case, for the embedded database and for two controllers on one Postgres.

import assert from "node:assert/strict";
import { admitQueued } from "../../../../controller/dispatch/reconciler/admit.ts";
import { book } from "../../../../controller/runs/ledger.ts";
import { transition } from "../../../../controller/runs/store.ts";
import { sql } from "../../../../controller/base/store/sql.ts";
import { client } from "../../../support/controller.ts";
import { copyPlaybook, PACK } from "./support.ts";

export async function ceilingHolds(servers) {
  const [{ admin, db, signIn, controller }] = servers;
  await admin.offer("on-offer", PACK);
  const ada = await signIn("ada");
  await ada.post("/teams", { id: "ml" });
  await copyPlaybook(db, "on-offer", "ours", "team:ml");
  await admin.put("/teams/ml/ceiling", { usd: 1 });

  // Admitters of their own, whose runs no reconciler here holds, so that none is started.
  const admitters = [...servers, ...servers].map(({ controller }) => ({
    ...controller,
    config: { ...controller.config, maxConcurrent: 100 },
    executors: [{ target: "elsewhere", holder: "another controller" }],
  }));
  const launch = async (who, ...asked) => {
    const run = await who.launch(...asked);
    await db.rows(sql`update runs set target = 'elsewhere' where id = ${run.id}`);
    return run;
  };
  const admit = () => Promise.all(admitters.map(admitQueued));
  const running = async () => (await ada.get("/runs?status=running&playbook=ours")).items;

  await Promise.all(Array.from({ length: 10 }, async (_, index) => {
    await launch(client(servers[index % servers.length].url, ada.headers), "ours", {
      max_cost: 0.3,
    });
    await admitQueued(admitters[index % admitters.length]);
  }));
  const own = await launch(ada, "on-offer");
  await admit();
  assert.equal((await running()).length, 3);
  assert.equal((await ada.get(`/runs/${own.id}`)).status, "running");
  const [waiting] = (await ada.get("/runs?status=queued")).items;
  assert.match(waiting.reason, /team:ml's daily ceiling of \$1/);

  for (const { id } of await running()) {
    const set = { cost_usd: 0.2, holder: null, ended_at: sql`now()` };
    const also = (run) => book(db, run);
    await transition(controller, id, { from: "running", to: "finished", set, also });
  }
  await admit();
  assert.equal((await running()).length, 1);
  assert.equal((await ada.get("/teams/ml")).spent_today_usd, 0.6);

  const tooMuch = await ada.call("POST", "/playbooks/ours/launch", { max_cost: 1.5 });
  assert.match(tooMuch.body.error, /over team:ml's daily ceiling of \$1/);
  await admin.put("/teams/ml/ceiling", {});
  await admit();
  assert.equal((await running()).length, 7);
}
