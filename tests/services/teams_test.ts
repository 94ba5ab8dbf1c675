import assert from "node:assert/strict";
import { ceilingHolds } from "../controller/access/teams/ceiling.ts";
import { startInProcess } from "../controller/access/teams/support.ts";
import { client } from "../support/controller.ts";
import { startPostgres } from "./support/postgres.ts";

Deno.test("two controllers on one Postgres keep one ceiling and one view of access", async () => {
  await using postgres = await startPostgres();
  await using first = await startInProcess({ DATABASE_URL: postgres.url });
  await using second = await startInProcess({ DATABASE_URL: postgres.url });
  await ceilingHolds([first, second]);

  const bob = client(second.url, (await first.signIn("bob")).headers);
  const reads = async () => (await bob.call("GET", "/playbooks/ours")).status;
  assert.equal(await reads(), 404);
  await first.admin.put("/playbooks/ours/shares/user:bob", { expires_at: "2999-01-01T00:00:00Z" });
  assert.equal(await reads(), 200);
  assert.equal((await bob.get("/runs")).items.length, 10);
  await first.admin.delete("/playbooks/ours/shares/user:bob");
  assert.equal(await reads(), 404);

  const both = await Promise.all([
    first.admin.post("/teams", { id: "aa" }),
    second.admin.post("/teams", { id: "bb" }),
  ]).then(() =>
    Promise.all([
      first.admin.call("PUT", "/teams/aa/members/team:bb"),
      second.admin.call("PUT", "/teams/bb/members/team:aa"),
    ])
  );
  assert.deepEqual(both.map(({ status }) => status).sort(), [200, 422]);
  assert.deepEqual([...first.errors, ...second.errors], []);
});
