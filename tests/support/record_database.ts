// `deno run -A tests/support/record_database.ts NAME` uses a controller, and keeps its database as
// tests/fixtures/database/NAME.gz. CRUCIBLE_DIST chooses the build. Record one at each release, and
// never change or delete an old one: they are what users have on disk.

import { join } from "node:path";
import { saveBackup } from "../../controller/api/backup/mod.ts";
import { readConfig } from "../../controller/base/config.ts";
import { dataFolder, playbookFiles, startController } from "./controller.ts";
import { ROOT } from "./mod.ts";

const PACK = playbookFiles(`
a = command(name = "a", run = "echo café | tee a.txt; echo {}", emits_files = ["a.txt"])
b = command(name = "b", run = "grep -q café a.txt", depends_on = [a])
workflow(type = "playbook", tasks = [a, b])`);

await using folder = await dataFolder();
const dataDir = folder.dir;
const replies = {};
let token;
{
  await using server = await startController({ dataDir });
  await server.admin.upload("nightly", PACK);
  await server.signIn("admin");
  const ada = await server.signIn("ada");
  ({ token } = await ada.post("/keys", { name: "ci", expires_in_days: 3650 }));
  await ada.post("/schedules", { playbook: "nightly", cron: "0 3 29 2 *", max_cost: 1 });
  await server.admin.ended(await server.admin.launch("nightly"));
  const run = `/runs/${(await ada.ended(await ada.launch("nightly"))).id}`;
  const parts = ["", "/graph", "/log", "/files", "/files/a%2Fa.txt", "/tasks/a/evidence"];
  const paths = ["/playbooks/nightly", "/runs", "/events", ...parts.map((part) => run + part)];
  for (const path of paths) replies[path] = await ada.get(path);
}
const file = join(ROOT, "tests/fixtures/database", Deno.args[0]);
await saveBackup(readConfig({}, { dataDir }), `${file}.gz`);
Deno.writeTextFileSync(`${file}.json`, `${JSON.stringify({ token, replies })}\n`);
