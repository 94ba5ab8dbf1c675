// One controller for all the steps; each makes its own people and teams.

import assert from "node:assert/strict";
import { DEFAULT_SET } from "../../../../controller/access/policy/default_set.ts";
import { fireSchedules } from "../../../../controller/runs/schedules/fire.ts";
import { sql } from "../../../../controller/base/store/sql.ts";
import { client, redeem } from "../../../support/controller.ts";
import { copyPlaybook, insertRun, PACK, startInProcess } from "./support.ts";

async function refused(reply, status, message) {
  const { status: got, body } = await reply;
  assert.equal(got, status, JSON.stringify(body));
  if (message) assert.match(body.error, message);
}

const ids = async (who, path) => (await who.get(path)).items.map(({ id }) => id);

Deno.test("teams, shares and people", async (t) => {
  await using server = await startInProcess();
  const { admin, db, signIn, actingAs, controller } = server;
  await admin.offer("on-offer", PACK);

  /** A team with an owner, a maintainer and a playbook, all named after it. */
  async function team(id) {
    const [owner, mate] = [await signIn(`${id}-owner`), await signIn(`${id}-mate`)];
    await owner.post("/teams", {
      id,
      members: [{ member: `user:${id}-mate`, role: "maintainer" }],
    });
    await copyPlaybook(db, "on-offer", id, `team:${id}`);
    return { owner, mate };
  }

  async function fire({ id }) {
    await db.rows(sql`update schedules set next_at = date_trunc('second', now()) where id = ${id}`);
    await fireSchedules(controller);
    return {
      runs: await ids(admin, `/runs?schedule=${id}`),
      ...await admin.get(`/schedules/${id}`),
    };
  }
  const yearly = (playbook) => ({ playbook, cron: "0 0 29 2 *", max_cost: 1 });

  await t.step("an administrator registers a pack and hands it to a team", async () => {
    const { mate } = await team("vision");
    await copyPlaybook(db, "on-offer", "handed", "team:platform-administrators");
    await admin.put("/playbooks/handed/owner", { owner: "team:vision" });
    assert.equal((await mate.launch("handed")).owner, "team:vision");
    await refused((await signIn("passer-by")).call("GET", "/playbooks/handed"), 404);
  });

  await t.step("membership has no cycle, no unknown team and always an owner", async () => {
    const { owner } = await team("outer");
    for (const id of ["middle", "inner"]) await owner.post("/teams", { id });
    await owner.put("/teams/outer/members/team:middle");
    await owner.put("/teams/middle/members/team:inner");
    const add = (team, member) =>
      owner.call("PUT", `/teams/${team}/members/${member}`, { role: "member" });
    await refused(add("inner", "team:outer"), 422, /would contain itself/);
    await refused(add("inner", "team:inner"), 422, /would contain itself/);
    await refused(add("inner", "team:nobody"), 422, /there is no team:nobody/);
    await refused(add("inner", "user:outer-owner"), 422, /needs an owner/);
    await refused(add("inner", "ada"), 422, /must be one of user:NAME/);
    const { members } = await owner.put(
      `/teams/inner/members/${encodeURIComponent("group:/Eng/ML")}`,
    );
    assert.deepEqual(members.map(({ member }) => member), ["group:/Eng/ML", "user:outer-owner"]);
  });

  await t.step("the configured token can act as the teams that its user is in", async () => {
    await admin.post("/teams", { id: "tokens" });
    assert.equal((await actingAs(admin, "tokens").launch("on-offer")).owner, "team:tokens");
    await refused(actingAs(admin, "vision").call("GET", "/runs"), 403, /not a member of/);
  });

  await t.step("acting as a team is that team alone, and at most a maintainer", async () => {
    const { owner } = await team("acted");
    const mine = await owner.launch("on-offer");
    const acting = actingAs(owner, "acted");
    const ours = await acting.launch("on-offer");
    assert.deepEqual([mine.owner, ours.owner], ["user:acted-owner", "team:acted"]);
    assert.equal(ours.launched_by, "user:acted-owner");
    assert.deepEqual(await ids(acting, "/runs"), [ours.id]);
    assert.deepEqual(await ids(owner, "/runs"), [ours.id, mine.id]);
    await refused(acting.call("DELETE", "/playbooks/acted"), 403, /default-deny/);
    for (const name of ["vision", "no-such-team"]) {
      await refused(actingAs(owner, name).call("GET", "/runs"), 403, /not a member of/);
    }
    const { principal, teams } = await acting.get("/whoami");
    assert.deepEqual([principal, teams], ["team:acted", [{ id: "acted", role: "owner" }]]);
  });

  await t.step(
    "a share reaches the owner's runs, expires, and goes with the playbook",
    async () => {
      const { owner } = await team("lender");
      const [guest, other] = [await signIn("guest"), await signIn("other-guest")];
      const run = await owner.launch("lender");
      const share = (login, body) => owner.put(`/playbooks/lender/shares/user:${login}`, body);
      await share("other-guest", { role: "launcher" });
      assert.equal((await other.launch("lender")).owner, "user:other-guest");
      await share("guest", { expires_at: "2999-01-01T00:00:00+02:00" });
      assert.deepEqual(await ids(guest, "/runs"), [run.id]);
      assert.deepEqual((await guest.get("/events")).items.map(({ run_id }) => run_id), [run.id]);
      await db.rows(
        sql`update shares set expires_at = now() - interval '1s' where grantee = 'user:guest'`,
      );
      assert.deepEqual(await ids(guest, "/runs"), []);
      await refused(guest.call("GET", `/runs/${run.id}`), 404);
      await owner.delete("/playbooks/lender");
      await copyPlaybook(db, "on-offer", "lender", "team:vision");
      await refused(other.call("GET", "/playbooks/lender"), 404);
    },
  );

  await t.step(
    "a transfer takes runs and schedules along, to an owner who may have them",
    async () => {
      const [giver, taker] = [await team("giver"), await team("taker")];
      const run = await giver.mate.launch("giver", { idempotency_key: "same" });
      await taker.mate.launch("taker", { idempotency_key: "same" });
      const schedule = await giver.owner.post("/schedules", yearly("giver"));
      const give = (owner) => giver.owner.call("PUT", "/playbooks/giver/owner", { owner });
      for (const owner of ["team:taker", "user:taker-owner", "team:platform-administrators"]) {
        await refused(give(owner), 403);
      }
      await refused(
        giver.owner.call("DELETE", "/teams/giver"),
        409,
        /1 playbook, 1 schedule, 1 run/,
      );
      await taker.owner.put("/teams/taker/members/user:giver-owner", { role: "maintainer" });
      await refused(give("team:taker"), 200);
      assert.ok((await ids(taker.mate, "/runs")).includes(run.id));
      assert.deepEqual(await ids(taker.mate, "/schedules"), [schedule.id]);
      for (const path of ["/runs", "/events", "/schedules"]) {
        assert.deepEqual(
          await ids(giver.mate, path),
          [],
        );
      }
      await giver.owner.delete("/teams/giver");
      await refused(taker.mate.call("POST", "/teams", { id: "giver" }), 409, /taken/);
    },
  );

  await t.step("keys, schedules and open streams follow their owner's rights", async () => {
    const { owner, mate } = await team("leavers");
    const key = server.as((await mate.post("/keys", { name: "ci" })).token);
    const schedule = await mate.post("/schedules", yearly("leavers"));
    const run = await key.launch("leavers");
    const live = key.events(`/runs/${run.id}/live`);
    const feed = key.events("/events/stream?after=0");
    assert.equal((await live.next()).value.event, "run");
    assert.equal((await feed.next()).value.data.run_id, run.id);

    await owner.delete("/teams/leavers/members/user:leavers-mate");
    assert.deepEqual(await Array.fromAsync(live), []);
    await refused(key.call("GET", `/runs/${run.id}`), 404);
    await owner.launch("leavers");
    const own = await key.launch("on-offer");
    assert.equal((await feed.next()).value.data.run_id, own.id);
    await mate.delete(`/keys/${(await ids(mate, "/keys"))[0]}`);
    assert.deepEqual(await Array.fromAsync(feed), []);

    const skipped = await fire(schedule);
    assert.deepEqual([skipped.runs, skipped.failures], [[], 1]);
    assert.match(skipped.note, /leavers-mate is not a member of team:leavers/);
    await owner.put(`/schedules/${schedule.id}`, { enabled: true });
    assert.equal((await fire(schedule)).runs.length, 1);
  });

  await t.step("removing a person ends their sessions, keys, links and schedules", async () => {
    const { mate } = await team("parted");
    const key = server.as((await mate.post("/keys", { name: "ci" })).token);
    const schedules = [
      await mate.post("/schedules", yearly("parted")),
      await mate.post("/schedules", yearly("on-offer")),
    ];
    const link = await admin.post("/sign-in-links", { login: "parted-mate", existing: true });
    await admin.delete("/users/parted-mate");
    assert.equal(await redeem(link.url), undefined);
    for (const schedule of schedules) {
      const { enabled, runs } = await fire(schedule);
      assert.deepEqual([enabled, runs], [false, []]);
    }
    const back = await signIn("parted-mate");
    for (const who of [mate, key]) await refused(who.call("GET", "/whoami"), 401);
    assert.deepEqual((await back.get("/whoami")).teams, []);
  });

  await t.step("the audit log has changes and refused writes, for the owner only", async () => {
    const { owner, mate } = await team("audited");
    const stranger = await signIn("stranger");
    await owner.put("/teams/audited/members/user:new", { expected: true });
    await refused(actingAs(mate, "audited").call("DELETE", "/playbooks/audited"), 403);
    await refused(stranger.call("DELETE", "/playbooks/audited"), 404);
    await refused(stranger.call("GET", "/playbooks/audited"), 404);
    const { items } = await owner.get("/audit?owner=team:audited");
    assert.deepEqual(items.map((it) => [it.actor, it.subject, it.action, it.allowed, it.rule]), [
      ["user:stranger", "user:stranger", "playbook:delete", false, "default-deny"],
      ["user:audited-mate", "team:audited", "playbook:delete", false, "default-deny"],
      ["user:audited-owner", "user:audited-owner", "team:manage-members", true, "owner"],
      ["user:audited-owner", "user:audited-owner", "team:create", true, "owner"],
    ]);
    assert.deepEqual([items[2].before.length, items[2].after.length], [2, 3]);
    assert.deepEqual(await ids(stranger, "/audit?outcome=denied"), []);
  });

  await t.step("the audit log says who and what changed, and no read is a denial", async () => {
    const { owner, mate } = await team("told");
    await owner.put("/teams/told/members/user:told-mate", { role: "member" });
    const { id } = await owner.post("/secrets", { name: "told-token", value: "hunter2" });
    const share = `/secrets/${id}/shares/user:told-mate`;
    await owner.put(share, { role: "viewer" });
    await owner.put(share, { role: "editor" });
    await owner.delete(share);
    await refused(mate.call("GET", "/playbooks/told/shares"), 403);
    await owner.delete(`/secrets/${id}`);
    const run = await owner.launch("told");
    const log = async (query) =>
      (await owner.get(`/audit?${query}`)).items.reverse().map((it) => [it.operation, it.note]);
    assert.deepEqual(await log("resource_id=told-token"), [
      ["create_secret", null],
      ["share_secret", "shared with user:told-mate, viewer"],
      ["share_secret", "changed user:told-mate from viewer to editor"],
      ["unshare_secret", "stopped sharing with user:told-mate"],
      ["delete_secret", null],
    ]);
    assert.deepEqual(await log("owner=team:told"), [
      ["create_team", "added user:told-owner as owner; added user:told-mate as maintainer"],
      ["add_team_member", "changed user:told-mate from maintainer to member"],
      ["launch", `made ${run.id}`],
    ]);
  });

  await t.step("a person's keys are theirs while they act as a team", async () => {
    const { owner } = await team("keyed");
    const { id } = await owner.post("/keys", { name: "ci" });
    assert.deepEqual(await ids(actingAs(owner, "keyed"), "/keys"), [id]);
  });

  await t.step("a policy set takes effect when activated, and the default comes back", async () => {
    const { owner } = await team("ruled");
    const rule = `@id("freeze") @reason("launches are frozen")
      forbid (principal, action in Action::"launch", resource == Playbook::"ruled");
      @id("hide") forbid (principal is Person, action in Action::"read", resource == Playbook::"on-offer");`;
    const store = (text) => admin.post("/authz/policy-sets", { text });
    const set = await store(DEFAULT_SET + rule);
    assert.equal(
      (await store(`\uFEFF${(DEFAULT_SET + rule).replaceAll("\n", "\r\n")}`)).id,
      set.id,
    );
    await owner.launch("ruled");
    await admin.post(`/authz/policy-sets/${set.id}/activate`);
    const launch = () => owner.call("POST", "/playbooks/ruled/launch", { max_cost: 1 });
    await refused(launch(), 403, /launches are frozen \(rule: freeze\)/);
    assert.deepEqual(await ids(owner, "/playbooks"), ["ruled"]);

    const local = await store(`${DEFAULT_SET}@id("elsewhere")
      forbid (principal == Person::"ruled-owner", action, resource == DispatchTarget::"local");`);
    const text =
      `${DEFAULT_SET}@id("not-you") forbid (principal == Person::"admin", action, resource);`;
    await refused(admin.call("POST", "/authz/policy-sets", { text }), 422, /lock you out.*not-you/);
    const trap = await (await signIn("colleague", { admin: true })).post("/authz/policy-sets", {
      text,
    });
    await admin.delete("/users/colleague");
    await refused(admin.call("POST", `/authz/policy-sets/${trap.id}/activate`), 422, /not-you/);
    const noUi = `${DEFAULT_SET}@id("no-ui")
      forbid (principal is Person, action == Action::"platform:read", resource);`;
    await refused(admin.call("POST", "/authz/check", { text: noUi }), 422, /platform:read.*no-ui/);
    await refused(launch(), 403, /freeze/);
    await admin.post(`/authz/policy-sets/${local.id}/activate`);
    await refused(launch(), 404, /no dispatch_target "local"/);
    assert.deepEqual(await ids(owner, "/dispatch-targets"), []);
    await admin.post("/authz/policy-sets/default/activate");
    await refused(launch(), 201);
  });

  await t.step("the last administrator stays, and a demoted one's key is demoted", async () => {
    const members = "/teams/platform-administrators/members";
    await refused(admin.call("DELETE", "/users/admin?successor=guest"), 409, /no administrator/);
    await refused(admin.call("PUT", members, { members: [] }), 409, /no administrator/);
    await refused(admin.call("DELETE", "/teams/platform-administrators"), 409, /built in/);
    const deputy = await signIn("deputy", { admin: true });
    const key = server.as((await deputy.post("/keys", { name: "ci" })).token);
    await insertRun(db, { owner: "team:elsewhere" });
    assert.ok((await ids(key, "/runs")).length > 0);
    await admin.put(`${members}/user:deputy`, { role: "maintainer" });
    assert.deepEqual(await ids(key, "/runs"), []);
    await refused(deputy.call("POST", "/sign-in-links", { login: "admin" }), 403, /administration/);
  });

  await t.step(
    "without an identity provider, the sign-in page says to ask for a link",
    async () => {
      assert.match(await (await fetch(`${server.url}/auth/login`)).text(), /sign-in link/);
      const header = { ...admin.headers, "x-crucible-act-as": "user:deputy" };
      await refused(client(server.url, header).call("GET", "/whoami"), 400, /like team:research/);
    },
  );
  assert.deepEqual(server.errors, []);
});
