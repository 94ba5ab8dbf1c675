// Teams made of a real identity provider's groups, with their secrets in Vault, and runs whose pods
// are made on a real API server.

import assert from "node:assert/strict";
import { assertRefused, confinedPack, tryLaunch } from "../controller/catalog/secrets/support.ts";
import { profileToml } from "../engine/remote/cluster/support.ts";
import { client, playbookFiles, startController } from "../support/controller.ts";
import { freePort, scratch, until } from "../support/mod.ts";
import { deployedCluster } from "./support/bare_cluster.ts";
import { Browser, startIdentityProvider } from "./support/identity_provider.ts";
import { apt } from "./support/install.ts";
import { kubeconfigFor } from "./support/kubernetes.ts";
import { startRegistry } from "./support/registry.ts";
import { startVault } from "./support/vault.ts";

Deno.test("a pod gets a team's secret only while groups and owners allow it", async (t) => {
  const accounts = {
    ada: { preferred_username: "ada", groups: ["red-leads", "blue-devs"] },
    bob: { preferred_username: "bob", groups: ["red-devs"] },
    cy: { preferred_username: "cy", groups: ["blue-leads"] },
  };
  const port = freePort();
  const redirectUrl = `http://127.0.0.1:${port}/auth/callback`;
  await using idp = await startIdentityProvider({ redirectUrl, accounts });
  await using vault = await startVault();
  await using cluster = await deployedCluster();
  // A pack that names the sandbox backend needs more than the restricted standard allows.
  const enforce = "pod-security.kubernetes.io/enforce=privileged";
  await cluster.kubectl("label", "--overwrite", "namespace/crucible-runs", enforce);
  await using registry = await startRegistry();
  await registry.push("crucible:1");
  await using folder = scratch({
    kubeconfig: kubeconfigFor(cluster.url, cluster.ca, cluster.token),
    "profile.toml": profileToml({
      ...{ namespace: "crucible-runs", image: `${registry.address}/crucible:1` },
      cluster: 'ingest_url = "http://controller.test:8870"',
    }),
  });
  await using server = await startController({
    port,
    env: {
      ...{ ...idp.env, ...await vault.logins.approle(), ...cluster.env },
      KUBECONFIG: folder.path("kubeconfig"),
      CONTROLLER_DEPLOY_PROFILE: folder.path("profile.toml"),
      CONTROLLER_MAX_CONCURRENT_RUNS: "1",
    },
  });
  const { url, admin } = server;

  async function signIn(subject) {
    const browser = new Browser();
    await browser.visit(await browser.authorize(`${url}/auth/login`, subject));
    return client(url, { cookie: browser.cookie });
  }
  const [ada, bob, cy] = [await signIn("ada"), await signIn("bob"), await signIn("cy")];
  for (const id of ["red", "blue"]) {
    const members = [
      { member: `group:${id}-leads`, role: "owner" },
      { member: `group:${id}-devs`, role: "maintainer" },
    ];
    await admin.post("/teams", { id, members });
  }
  await bob.upload("deploy", confinedPack('[[secret]]\nname = "token"'), { owner: "team:red" });

  async function storeAndBind(who, value, owner) {
    const { id, store } = await who.post("/secrets", { name: "token", value, owner });
    assert.equal(store, "vault");
    await who.post(`/secrets/${id}/bindings`, { scope_id: "deploy" });
    return id;
  }
  /** The run keeps the one slot until it is cancelled. */
  async function tokenInPod(run) {
    await until(async () => {
      const { ended_at, reason } = await admin.get(`/runs/${run.id}`);
      assert.equal(ended_at, null, reason);
      return (await cluster.named("pods", run)).length > 0;
    });
    return (await cluster.envOf(run)).CRUCIBLE_SECRET_TOKEN;
  }
  async function cancel(run) {
    await admin.post(`/playbook-runs/${run.id}/cancel`);
    await admin.ended(run);
  }
  async function regroup(subject, groups) {
    accounts[subject].groups = groups;
    await signIn(subject);
  }
  async function assertNeverStarts(run, why) {
    const { status, reason } = await admin.ended(run);
    assert.match(`${status}: ${reason}`, why);
    assert.deepEqual(await cluster.named("pods,secrets", run), []);
  }

  await t.step("a loan ends with its lender's group, also for a run that is queued", async () => {
    await storeAndBind(bob, "bobs-own");
    const [live, queued] = [await ada.launch("deploy"), await ada.launch("deploy")];
    assert.equal(await tokenInPod(live), "bobs-own");
    await regroup("bob", []);
    await bob.post("/secrets/token/rotate", { value: "bobs-choice" });
    await cancel(live);
    await assertNeverStarts(queued, /^failed: .*no longer allows this use/);
  });

  await t.step("what was stored for the team stays the team's", async () => {
    await regroup("bob", ["red-devs"]);
    const { items: [loan] } = await ada.get("/playbooks/deploy/bindings");
    await ada.delete(`/playbooks/deploy/bindings/${loan.id}`);
    const id = await storeAndBind(bob, "reds-token", "team:red");
    await regroup("bob", []);
    await assertRefused(
      bob.call("POST", `/secrets/${id}/rotate`, { value: "x" }),
      404,
      /no secret/,
    );
    const stored = await vault.root("GET", "crucible/data/crucible/registry/team:red/token");
    assert.equal(stored.data.value, "reds-token");
  });

  await t.step("after a transfer, no pod of the new owner gets the old one's secret", async () => {
    const [live, queued] = [await ada.launch("deploy"), await ada.launch("deploy")];
    assert.equal(await tokenInPod(live), "reds-token");
    await ada.put("/playbooks/deploy/owner", { owner: "team:blue" });
    await cancel(live);
    await assertNeverStarts(queued, /^failed: the pack needs the secret "token"/);
    await assertRefused(tryLaunch(cy, "deploy"), 422, /needs the secret/);
    await storeAndBind(cy, "blues-token", "team:blue");
    assert.equal(await tokenInPod(await cy.launch("deploy")), "blues-token");
  });
});

Deno.test("a member's pack runs confined at once, and inherits variables once approved", async () => {
  await apt("bubblewrap");
  await using server = await startController({
    env: {
      CONTROLLER_LOCAL_ISOLATION: "required",
      CONTROLLER_LOCAL_SECRET_ALLOWLIST: "SHARED",
      SHARED: "for-approved-packs",
    },
  });
  const ada = await server.signIn("ada");
  const task = `command(name = "a", run = "echo shared=$SHARED. >&2; echo {}")`;
  const pack = playbookFiles(`workflow(type = "playbook", tasks = [${task}])`);
  pack["crucible.toml"] = pack["crucible.toml"].replace('backend = "command"\n', "");
  const { pack_digest } = await ada.upload("mine", pack);
  async function logOfRun() {
    const run = await ada.ended(await ada.launch("mine"));
    assert.equal(run.status, "finished", JSON.stringify(run));
    return (await ada.get(`/runs/${run.id}/log?task=a`)).text;
  }
  assert.match(await logOfRun(), /^shared=\.$/m);
  await server.admin.put("/playbooks/mine/approval", { pack_digest });
  assert.match(await logOfRun(), /^shared=for-approved-packs\.$/m);
});
