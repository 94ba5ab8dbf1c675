import assert from "node:assert/strict";
import { parse } from "smol-toml";
import { loadManifest } from "../../../../engine/pack/manifest/mod.ts";
import { loadProfile } from "../../../../engine/remote/cluster/profile.ts";
import { scratch } from "../../../support/files.ts";
import { JUDGE, load, refuses, REPO } from "./support.ts";

const EVERYTHING = Deno.readTextFileSync(new URL("everything.toml", import.meta.url));

function* leaves(value, path = []) {
  if (typeof value !== "object") return yield [path, value];
  for (const [key, child] of Object.entries(value)) yield* leaves(child, [...path, key]);
}

Deno.test("every key loads with the value it was given, and durations become seconds", async () => {
  const manifest = await load(EVERYTHING);
  const seconds = { "1h30m": 5400, "5m": 300, "90s": 90, "1h": 3600 };
  for (const [path, value] of leaves(parse(EVERYTHING))) {
    const loaded = path.reduce((table, key) => table[key], manifest);
    assert.equal(loaded, seconds[value] ?? value, path.join("."));
  }
  assert.deepEqual(manifest.judge.noise, { alpha: 0.05, max_pairs: 20 });
  assert.equal(manifest.build.base.timeout, 1800);
  assert.equal(manifest.workspaceDir, `${manifest.packDir}/tree`);
});

Deno.test("a bare [agent] takes the defaults, and time limits stay unset", async () => {
  const { agent, workspace, world, judge, secret, components } = await load("[agent]");
  assert.deepEqual(
    [agent.backend, agent.harness, agent.reasoning_effort, agent.broker.bind, workspace.dir],
    ["sandbox", "claude", "medium", "127.0.0.1:8849", "workspace"],
  );
  assert.deepEqual(agent.bubblewrap, { network: true, read_only: [], read_write: [] });
  assert.deepEqual([agent.timeout, world.timeout, judge], [undefined, undefined, undefined]);
  assert.deepEqual([agent.env, secret, components], [{}, [], []]);
});

Deno.test("T1: a byte-order mark, CRLF and an accented path give the same manifest", async () => {
  await using folder = scratch({ "mon café/crucible.toml": EVERYTHING });
  const path = folder.path("mon café/crucible.toml");
  const clean = await loadManifest(path);
  Deno.writeTextFileSync(path, `\uFEFF${EVERYTHING.replaceAll("\n", "\r\n")}`);
  assert.deepEqual(await loadManifest(path), clean);
});

Deno.test("T3: __proto__, constructor and integer-like keys are ordinary and ordered", async () => {
  const names = ["b", "10", "__proto__", "2", "constructor"];
  const env = names.map((name) => `${name} = "${name}!"\n`).join("");
  const servers = names.map((name) => `[mcp.${name}]\nbin = "x"\n`).join("");
  const { agent, mcp } = await load(`[agent.env]\n${env}${servers}`);
  assert.deepEqual(Object.entries(agent.env), names.map((name) => [name, `${name}!`]));
  assert.deepEqual(Object.keys(mcp), names);
  await refuses("[agent]\n»__proto__ = 1", /unknown key "__proto__"/);
  await refuses("[agent]\n[»constructor]", /unknown key "constructor"/);
  await refuses('[agent]\nmcp = [»"constructor"]', /not an \[mcp\] server/);
});

Deno.test("a file that cannot be a manifest is refused with the cause", async () => {
  await using folder = scratch({
    "big.toml": "#".repeat(4 * 1024 * 1024 + 1),
    "wide.toml": Buffer.from("\uFEFF[agent]", "utf16le"),
    "windows.toml": Buffer.from(`[agent]\ngoal = "Café"\n${JUDGE}`, "latin1"),
  });
  await assert.rejects(loadManifest(folder.path("crucible.toml")), /no manifest.*crucible init/);
  await assert.rejects(loadManifest(folder.dir), /it is a folder/);
  await assert.rejects(loadManifest(folder.path("big.toml")), /limit of 4 MiB/);
  await assert.rejects(loadManifest(folder.path("wide.toml")), /save it as UTF-8/);
  await assert.rejects(loadManifest(folder.path("windows.toml")), /save it as UTF-8/);
  await assert.rejects(loadProfile(folder.path("windows.toml")), /save it as UTF-8/);
});

const COMPOSITE = `[composite]\nname = "both"\n[agent]\n${JUDGE}[[component]]\ndomain = "api"\n`;
const PARTS = {
  "api/crucible.toml": `${REPO}[agent]\n[deploy]\ndeploy_name = "api"`,
  "web/crucible.toml": `${REPO}[agent]\n[deploy]\ndeploy_name = "web"`,
};

Deno.test("a composite loads each component's manifest, with its deploy override", async () => {
  const web = '[[component]]\ndomain = "web"\nworkspace_dir = "front"\npr_repo = "acme/web"\n';
  const text = `${COMPOSITE}${web}[deploy.web]\ndeploy_name = "canary"`;
  const { components } = await load(text, loadManifest, PARTS);
  assert.deepEqual(
    components.map((c) => [c.name, c.dir, c.pr_repo, c.manifest.deploy.deploy_name]),
    [["api", "api", undefined, "api"], ["web", "front", "acme/web", "canary"]],
  );
  assert.match(components[1].manifest.packDir, /\/web$/);
});

Deno.test("a composite's own rules are enforced", async () => {
  const second = (rest) => `${COMPOSITE}[[component]]\n${rest}`;
  const cases = [
    [COMPOSITE.replace("[", "[»"), /two or more/],
    [second('»domain = "api"'), /must be unique/],
    [second('domain = »"gone"'), /has no manifest at/],
    [second('domain = »"pack"'), /itself a composite/],
    [second('domain = "web"\n»workspace_dir = "api/web"'), /overlaps/],
    [second('domain = "web"\n[»repo]\npath = "."'), /each component has its own/],
    [second('domain = "web"\n[workspace]\n»carry_forward = ["x"]'), /cannot be set/],
    [second('domain = "web"\n[deploy.»wbe]'), /did you mean "web"/],
    ['[agent]\n[[»component]]\ndomain = "api"', /needs a \[composite\]/],
  ];
  for (const [text, reason] of cases) await refuses(text, reason, loadManifest, PARTS);
});
