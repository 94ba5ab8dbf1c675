import assert from "node:assert/strict";
import { imageLabels, listTags } from "../../engine/remote/cluster/mod.ts";
import { counterPack, OPENSHELL, profileToml } from "../engine/remote/cluster/support.ts";
import { crucible, scratch } from "../support/mod.ts";
import { startRegistry } from "./support/registry.ts";

Deno.test("a registry that needs a login", async (t) => {
  await using registry = await startRegistry({ login: true });
  const { address, authFile } = registry;
  const engine = await registry.pushIndex("team/crucible:1", {
    arm64: { arch: "arm" },
    amd64: { arch: "x86" },
  });
  const box = await registry.push("box:latest", { kind: "sandbox" });
  await using folder = scratch({
    ...counterPack("loop", { agent: `sandbox_image = "${address}/box"` }),
    "profile.toml": profileToml({ cluster: OPENSHELL, image: `${address}/team/crucible:1` }),
    "absent.toml": profileToml({ image: `${address}/team/crucible:2` }),
    "wrong.json": JSON.stringify({ auths: { [address]: { auth: btoa("builder:guess") } } }),
  });
  const render = (REGISTRY_AUTH_FILE, profile = "profile.toml") =>
    crucible([
      "deploy",
      "render",
      "--manifest=loop/crucible.toml",
      `--profile=${profile}`,
      "--pack",
    ], {
      cwd: folder.dir,
      env: { REGISTRY_AUTH_FILE },
    });

  await t.step("both images are pinned, and a second render gives the same bytes", async () => {
    const { stdout } = await render(authFile);
    assert.ok(stdout.includes(`image: "${address}/team/crucible@${engine}"`), stdout);
    assert.ok(stdout.includes(`--sandbox-image=${address}/box@${box}`));
    assert.equal((await render(authFile)).stdout, stdout);
  });

  await t.step("a lookup that fails names the cause and renders nothing", async () => {
    for (
      const [{ code, stdout, stderr }, cause] of [
        [await render(""), /wants a login.*\n.*--no-pin/],
        [await render("wrong.json"), /refused the login of "builder"/],
        [await render(authFile, "absent.toml"), /crucible:2: .* has no such image/],
      ]
    ) {
      assert.match(stderr, cause);
      assert.deepEqual([code, stdout], [1, ""]);
    }
  });

  await t.step(
    "labels are read by tag, by digest and through an index, and tags are listed",
    async () => {
      const options = { env: {}, authFile };
      assert.deepEqual(await imageLabels(`${address}/box@${box}`, options), { kind: "sandbox" });
      assert.deepEqual(await imageLabels(`${address}/team/crucible:1`, options), { arch: "x86" });
      assert.deepEqual((await listTags(`${address}/team/crucible`, options)).sort(), [
        "1",
        "1-amd64",
        "1-arm64",
      ]);
    },
  );
});
