import assert from "node:assert/strict";
import { findIssue } from "../../../controller/pipeline/issues.ts";
import { launchRun } from "../../../controller/pipeline/launch.ts";
import { sql } from "../../../controller/base/store/sql.ts";
import { issuePath, REPO } from "../../support/pipeline.ts";
import { startPuppets } from "./support.ts";

Deno.test("an issue and its activity go where its repository goes", async (t) => {
  await using pipeline = await startPuppets();
  const { admin, db, file, act, turnOf } = pipeline;
  const ada = await pipeline.signIn("ada");
  await ada.post("/teams", { id: "ml" });
  await admin.post("/autopilot", { enabled: false });
  await admin.post("/repos", { id: REPO, owner: "team:ml" });
  const { name: key } = await file();
  const transfer = (owner) => admin.put("/repos/acme%2Fapp/owner", { owner });
  const adaSees = async () => [
    (await ada.call("GET", issuePath(key))).status === 200,
    (await ada.get("/events")).items.some((event) => event.key === key),
  ];

  await t.step("by a transfer, also to the administrators", async () => {
    assert.deepEqual(await adaSees(), [true, true]);
    await transfer("team:platform-administrators");
    assert.deepEqual(await adaSees(), [false, false]);
    await transfer("team:ml");
    assert.deepEqual(await adaSees(), [true, true]);
  });

  await t.step("by being watched again", async () => {
    await admin.delete("/repos/acme%2Fapp");
    await admin.post("/repos", { id: REPO });
    assert.deepEqual(await adaSees(), [false, false]);
  });

  await t.step("a launch that a transfer overtakes queues nothing", async () => {
    await act(key, "scope");
    await (await turnOf(key)).draft();
    await db.rows(sql`update scopes set approved_by = 'user:admin'`);
    const read = { ...await findIssue(db, key), requested_by: "user:admin" };
    await transfer("team:ml");
    await launchRun(pipeline.controller, read);
    assert.deepEqual((await admin.get("/runs")).items, []);
  });
  assert.deepEqual(pipeline.errors, []);
});
