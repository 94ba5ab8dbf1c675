// A real Python, and an editable install that appears while a run is going.

import assert from "node:assert/strict";
import { Processes } from "../../engine/base/process/mod.ts";
import { redirectInstalls } from "../../engine/host/judge/installs.ts";
import { scratch } from "../support/mod.ts";
import { apt, sh } from "./support/install.ts";

await apt("python3");

Deno.test("Python is asked for its paths once, and again after an install", async () => {
  await using folder = scratch({ "workspace/src/a.py": "", "workspace.crucible-1/src/a.py": "" });
  const env = { PATH: "/usr/bin:/bin", HOME: folder.path("home") };
  const real = new Processes({ env });
  let asked = 0;
  const processes = { env, shell: (...args) => (asked++, real.shell(...args)) };
  const manifest = { packDir: folder.dir, workspaceDir: folder.path("workspace"), workspace: {} };
  const side = folder.path("workspace.crucible-1");
  const redirect = () => redirectInstalls({ manifest, processes }, side);
  assert.deepEqual([await redirect(), await redirect(), asked], [{}, {}, 1]);

  const site = await sh(["python3", "-m", "site", "--user-site"], { env, clearEnv: true });
  Deno.mkdirSync(site, { recursive: true });
  Deno.writeTextFileSync(`${site}/a.pth`, folder.path("workspace/src"));
  assert.deepEqual(await redirect(), { PYTHONPATH: `${side}/src` });
});
