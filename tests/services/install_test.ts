import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { VERSION } from "../../engine/base/version.ts";
import { BASE_ENV, example, git, ROOT, scratch } from "../support/mod.ts";
import { MODULE_CACHE, packRelease, program, succeeds } from "../support/programs.ts";
import { apt, conda, sh } from "./support/install.ts";

const PLATFORMS = {
  "Linux x86_64": "x86_64-unknown-linux-gnu",
  "Linux aarch64": "aarch64-unknown-linux-gnu",
  "Darwin x86_64": "x86_64-apple-darwin",
  "Darwin arm64": "aarch64-apple-darwin",
};
const manual = Deno.readTextFileSync(join(ROOT, "docs/library.md"));

Deno.test("curl | sh installs each platform's archive from a loopback server", async () => {
  await apt("curl");
  await using folder = scratch({
    "path/uname": '#!/bin/sh\nif [ "$1" = -s ]; then echo "${AS% *}"; else echo "${AS#* }"; fi\n',
  });
  for (const target of Object.values(PLATFORMS)) {
    folder.write({ [`bin/${target}/crucible`]: `#!/bin/sh\necho ${target}\n` });
  }
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
    const file = `release/${/^\/v\d+\.\d+\.\d+\/([\w.-]+)$/.exec(new URL(url).pathname)?.[1]}`;
    if (!folder.exists(file)) return new Response("not found", { status: 404 });
    return new Response(Deno.readFileSync(folder.path(file)));
  });
  const base = `http://127.0.0.1:${server.addr.port}`;
  await packRelease(folder, "release", "--base-url", base);
  const install = (AS, options = "") =>
    program(["sh", "-c", `curl -fsSL ${base}/v${VERSION}/install.sh | sh -s -- ${options}`], {
      env: { AS, HOME: folder.path("home"), PATH: `${folder.path("path")}:${BASE_ENV.PATH}` },
    });

  for (const [platform, target] of Object.entries(PLATFORMS)) {
    const { code, stderr } = await install(platform);
    assert.equal(code, 0, stderr);
    assert.equal(await succeeds([folder.path("home/.local/bin/crucible")]), `${target}\n`);
  }
  assert.match((await install("Linux riscv64")).stderr, /no binary for riscv64.*--portable/);
  assert.match((await install("Linux x86_64", "--version none")).stderr, /cannot fetch http/);
  assert.match((await install("Linux riscv64", "--portable")).stdout, /^Installed crucible \d/);
});

Deno.test("installed from a local Git URL, crucible runs the counter example", async () => {
  await using folder = scratch();
  await using pack = example("counter");
  // The files as they are now, committed or not.
  const source = folder.path("source");
  for (
    const path of git(ROOT, "-c", "safe.directory=*", "ls-files", "-co", "--exclude-standard")
      .split("\n")
  ) {
    if (!path.startsWith("tests/")) cpSync(join(ROOT, path), join(source, path));
  }
  git(source, "init", "-q");
  git(source, "add", "-A");
  git(source, "commit", "-qm", "start");
  git(source, "tag", "v1.2.3");
  const options = ["--git", `file://${source}`, "--version", "1.2.3", "--prefix", folder.dir];
  await sh(["sh", join(ROOT, "install.sh"), ...options], { env: { PATH: BASE_ENV.PATH } });
  Deno.removeSync(source, { recursive: true });

  const run = [folder.path("bin/crucible"), "--manifest", "crucible.toml", "--iterations", "2"];
  await succeeds(run, { cwd: pack.dir, env: { DENO_DIR: folder.path("empty") } });
  assert.equal(pack.read("workspace/value.txt"), "2\n");
});

Deno.test("a project that links the checkout type-checks the manual's examples and runs its tests", async () => {
  await using project = example("pack-test");
  const blocks = [...manual.matchAll(/^```ts\n(.*?)^```/gms)].map((
    [, code],
    n,
  ) => [`${n}.ts`, code]);
  project.write({
    "deno.json": /^\{ "links".*$/m.exec(manual)[0].replace("../crucible", ROOT),
    ...Object.fromEntries(blocks),
  });
  const options = { cwd: project.dir, env: { ...MODULE_CACHE, NO_COLOR: "1" } };
  await sh([Deno.execPath(), "check", ...blocks.map(([name]) => name)], options);
  assert.match(await sh([Deno.execPath(), "test", "-A"], options), /3 passed \| 0 failed/);
});

Deno.test("the workflows, the nightly recipe and the installer pass their linters", async () => {
  const bin = await conda("actionlint", "shellcheck");
  await using folder = scratch({ "nightly.yml": /^```yaml\n(.*?)^```/ms.exec(manual)[1] });
  const workflows = ["ci", "release"].map((name) => join(ROOT, `.github/workflows/${name}.yml`));
  const shellcheck = join(bin, "shellcheck");
  const files = [...workflows, folder.path("nightly.yml")];
  assert.equal(await sh([join(bin, "actionlint"), "-shellcheck", shellcheck, ...files]), "");
  assert.equal(await sh([shellcheck, join(ROOT, "install.sh")]), "");
});
