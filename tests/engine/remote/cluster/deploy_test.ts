import assert from "node:assert/strict";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { checkProfile } from "../../../../engine/remote/cluster/mod.ts";
import { formatAge } from "../../../../engine/remote/cluster/ps.ts";
import { loadPack } from "../../../../engine/pack/manifest/mod.ts";
import { crucible, ROOT, scratch } from "../../../support/mod.ts";
import { counterPack, OPENSHELL, playbookPack, profileToml } from "./support.ts";

function render(folder, pack, ...flags) {
  const args = ["--manifest", `${pack}/crucible.toml`, "--profile", "profile.toml", "--no-pin"];
  return crucible(["deploy", "render", ...args, ...flags], { cwd: folder.dir });
}

const podArgs = ({ stdout }) => parseAllDocuments(stdout).at(-1).toJS().spec.containers[0].args;

Deno.test("T1: the example profile renders the same bytes from anywhere, however it was saved", async () => {
  const example = Deno.readTextFileSync(join(ROOT, "examples/cluster/profile.toml"));
  await using plain = scratch({ ...counterPack("My Café"), "profile.toml": example });
  await using windows = scratch({
    ...counterPack("My Café"),
    "profile.toml": `\uFEFF${example.replaceAll("\n", "\r\n")}`,
  });
  const [first, second] = await Promise.all(
    [plain, windows].map((folder) => render(folder, "My Café", "--pack")),
  );
  assert.deepEqual([first.code, first.stderr], [0, ""]);
  assert.equal(second.stdout, first.stdout);
});

Deno.test("a loop that names a sandbox image uses it where the profile has OpenShell", async () => {
  const pack = counterPack("loop", {
    agent: 'backend = "local"\nsandbox_image = "r.example/box:1"',
  });
  await using folder = scratch({ ...pack, "profile.toml": profileToml({ cluster: OPENSHELL }) });
  assert.ok(podArgs(await render(folder, "loop")).includes("--agent-backend=openshell"));
  folder.write({ "profile.toml": profileToml() });
  assert.ok(podArgs(await render(folder, "loop")).includes("--agent-backend=local"));
});

Deno.test("a pack that names no backend is confined in its pod, and never by a privileged one", async () => {
  const pack = counterPack("loop", { agent: "" });
  await using folder = scratch({ ...pack, "profile.toml": profileToml() });
  assert.ok(podArgs(await render(folder, "loop")).includes("--agent-backend=sandbox"));
  folder.write({ "profile.toml": profileToml({ cluster: "user_namespaces = false" }) });
  const plain = await render(folder, "loop");
  assert.ok(podArgs(plain).includes("--unconfined"));
  assert.doesNotMatch(JSON.stringify(plain), /privileged\W+true/);
});

Deno.test("a mistake is caught on this machine, and nothing is rendered", async () => {
  await using folder = scratch({
    ...playbookPack("book"),
    ...counterPack("loop"),
    "cloned/crucible.toml": '[repo]\npath = ".."\n[agent]\ngoal = "x"',
    "paid/crucible.toml": "[agent]",
    "paid/workflow.star": 'workflow(type = "playbook", tasks = [agent(name = "a", prompt = "x")])',
    "profile.toml": profileToml(),
  });
  await Promise.all([
    [["book", "--iterations", "2"], 2, /--iterations is for a loop/],
    [["book", "--param", "txet=1"], 1, /did you mean "text"/],
    [["loop", "--playbook"], 1, /needs a pack with a workflow/],
    [["cloned", "--pack"], 1, /cannot clone \[repo\]\.path/],
  ].map(async ([args, code, message]) => {
    const result = await render(folder, ...args);
    assert.match(result.stderr, message);
    assert.deepEqual([result.code, result.stdout], [code, ""]);
  }));
  // Left out, the pod's engine would set the default ceiling.
  assert.match((await render(folder, "paid", "--max-cost", "none")).stdout, /--max-cost=none/);
});

Deno.test("checking a profile finds misspelt keys, missing wiring and keys without effect", async () => {
  const rest = '[[secret]]\nname = "api"\nenv = "API_KEY"';
  await using folder = scratch(counterPack("loop", { rest }));
  const pack = await loadPack(folder.path("loop/crucible.toml"));
  const check = (parts) => {
    folder.write({ "profile.toml": profileToml(parts) });
    return checkProfile(folder.path("profile.toml"), pack);
  };
  assert.match(
    (await check({ cluster: 'state_pcv = "x"' })).problems[0],
    /profile\.toml:4:1: .*"state_pvc"/,
  );
  assert.match((await check({ image: "Not An Image" })).problems[0], /not an image reference/);
  assert.match(
    (await check({ rest: "[kueue]" })).warnings.join("\n"),
    /\[kueue\] is not supported.*\n.*set API_KEY/,
  );
  const wired = await check({ rest: '[[secret_env]]\nname = "API_KEY"\nsecret = "s"\nkey = "k"' });
  assert.deepEqual(wired, { problems: [], warnings: [] });
});

Deno.test("an age is one unit, rounded down", () => {
  assert.deepEqual([-2, 59.9, 60, 7199, 432_000].map(formatAge), ["0s", "59s", "1m", "1h", "5d"]);
});

Deno.test("without kubectl, ps says so", async () => {
  const { code, stderr } = await crucible(["ps"], { env: { PATH: "/nonexistent" } });
  assert.equal(code, 1);
  assert.match(stderr, /kubectl was not found/);
});
