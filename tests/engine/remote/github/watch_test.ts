import assert from "node:assert/strict";
import { openGitHub } from "../../../../engine/remote/github/client.ts";
import { readFeedback } from "../../../../engine/remote/github/feedback.ts";
import { pauseAfter } from "../../../../engine/remote/github/watch.ts";
import { FakeForge } from "../../../support/fake_forge.ts";
import { refusal } from "../../../support/fake_github.ts";

const PULL = { owner: "acme", repo: "app", number: 1 };

Deno.test("reading a pull request's comments", async (t) => {
  await using forge = new FakeForge().addRepo("acme/app");
  const { name } = forge.addPull("acme/app");
  const permissions = {
    hidden: { permission: "write" },
    passerby: { permission: "read" },
    unaskable: refusal(403, "Must have push access to view collaborator permission."),
  };
  forge.on(
    "GET /repos/acme/app/collaborators/:login/permission",
    ({ params }) => permissions[params.login],
  );
  const github = openGitHub(forge.env, { maxWaitMs: 0 });
  const settled = new Set();
  async function look() {
    const feedback = await readFeedback(github, PULL, {}, settled);
    for (const { id } of feedback) settled.add(id);
    return feedback.map(({ author }) => author);
  }

  await t.step("a private member is heard, and a reader, a bot or an unknown is not", async () => {
    for (const login of [...Object.keys(permissions), "hidden", "ci[bot]"]) {
      forge.say(name, login, "a word", { author_association: "CONTRIBUTOR" });
    }
    forge.limitOnce("primary", 3000, /permission/);
    await assert.rejects(look(), /rate limit/);
    assert.deepEqual(await look(), ["hidden", "hidden"]);
  });

  await t.step("a look that finds nothing new costs nothing of the rate limit", async () => {
    const [calls, free] = [forge.calls.length, forge.notModified];
    assert.deepEqual(await look(), []);
    assert.deepEqual([forge.calls.length - calls, forge.notModified - free], [3, 3]);
  });

  await t.step("a comment that opens a new page is found", async () => {
    for (let n = 0; n < 100; n++) forge.say(name, "ann", "a line", { kind: "line", path: "a" });
    assert.equal((await look()).length, 100);
    forge.say(name, "bob", "one more", { kind: "line", path: "a" });
    assert.deepEqual(await look(), ["bob"]);
    assert.deepEqual(await look(), []);
  });
});

Deno.test("a quiet pull request is looked at 34 times in the first hour, and then every 2 minutes", () => {
  let looks = 0;
  for (let ms = 0; (ms += pauseAfter(looks, 20_000)) <= 3600_000;) looks++;
  assert.deepEqual([pauseAfter(0, 20_000), looks, pauseAfter(9999, 20_000)], [20_000, 34, 120_000]);
});
