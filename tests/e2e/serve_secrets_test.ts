import assert from "node:assert/strict";
import { canaryHost, canarySuite } from "../controller/catalog/secrets/canary.ts";
import { packWith } from "../controller/catalog/secrets/support.ts";
import { startController } from "../support/controller.ts";
import { until } from "../support/mod.ts";

Deno.test("T4: crucible serve delivers secrets to local runs, and shows them nowhere", async (t) => {
  await using host = canaryHost();
  await using server = await startController({ env: host.env });
  await canarySuite(t, server, host);

  await t.step("two people's live runs each have their own file at one path", async () => {
    const run =
      `touch ${host.dir}/began-$(cat ~/.kube/config); until [ -e ${
        host.path("go")
      } ]; do sleep 0.1; done; ` +
      `cat ~/.kube/config >>${host.path("read")}`;
    await server.admin.offer(
      "kube",
      packWith(
        '[[secret]]\nname = "kube"\nkind = "kubeconfig"\npath = "~/.kube/config"',
        `a = command(name = "a", run = "${run}")`,
      ),
    );
    const runs = [];
    for (const login of ["ada", "bob"]) {
      const person = await server.signIn(login);
      await person.post("/secrets", { name: "kube", value: `${login}s\n`, kind: "kubeconfig" });
      await person.post("/secrets/kube/bindings", { scope_id: "kube" });
      runs.push(await person.launch("kube"));
    }
    await until(() => host.exists("began-adas") && host.exists("began-bobs"));
    assert.equal(host.exists("home/.kube"), false);
    host.write({ go: "" });
    for (const run of runs) assert.equal((await server.admin.ended(run)).status, "finished");
    assert.deepEqual(host.read("read").trim().split("\n").sort(), ["adas", "bobs"]);
  });
});
