import assert from "node:assert/strict";
import { globSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { example, ROOT, scratch } from "../support/mod.ts";
import { DIST, packRelease, program, succeeds } from "../support/programs.ts";

const PREFIX = "it's my prefix";
const install = (folder, ...args) =>
  program(["sh", join(ROOT, "install.sh"), "--prefix", PREFIX, ...args], { cwd: folder.dir });

/** A release whose binary for this machine is a script. */
async function release(folder, version, script = `echo "crucible ${version}" "$@"`) {
  folder.write({ "files/crucible": `#!/bin/sh\n${script}\n`, [`v${version}/.keep`]: "" });
  const archive = `crucible-${Deno.build.target}.tar.gz`;
  await succeeds([
    "tar",
    "-czf",
    folder.path(`v${version}`, archive),
    "-C",
    folder.path("files"),
    ".",
  ]);
  const digest = await crypto.subtle.digest(
    "SHA-256",
    Deno.readFileSync(folder.path(`v${version}`, archive)),
  );
  folder.write({ [`v${version}/SHA256SUMS`]: `${new Uint8Array(digest).toHex()}  ${archive}\r\n` });
  return `v${version}/${archive}`;
}

Deno.test("installed from a packed build, crucible runs the counter example", async () => {
  await using folder = scratch();
  await using pack = example("counter");
  await packRelease(folder, "release");
  const { code, stdout, stderr } = await install(folder, "--portable", "--base-url", "release");
  assert.equal(code, 0, stderr);
  assert.match(stdout, /^Installed crucible \d.*\n.*export PATH=/);
  Deno.removeSync(folder.path("release"), { recursive: true });

  const bin = (name) => folder.path(PREFIX, "bin", name);
  await succeeds([bin("crucible"), "--manifest", "crucible.toml", "--iterations", "2"], {
    cwd: pack.dir,
  });
  assert.equal(pack.read("workspace/value.txt"), "2\n");
  assert.match(await succeeds([bin("crux"), "--help"]), /^Usage: (crucible )?crux/);
  assert.ok(folder.exists(`${PREFIX}/lib/crucible/current/engine.js`));
});

Deno.test("every archive carries the licence of each package that the build holds", async () => {
  await using folder = scratch({ "bin/some-cpu/crucible": "" });
  await packRelease(folder, "release");
  const fileOf = (target, name) =>
    succeeds(["tar", "-xzOf", folder.path(`release/crucible-${target}.tar.gz`), name]);
  const notices = await fileOf("portable", "THIRD_PARTY_NOTICES.txt");
  assert.equal(await fileOf("some-cpu", "THIRD_PARTY_NOTICES.txt"), notices);
  assert.match(await fileOf("some-cpu", "LICENSE"), /^MIT License/);

  // The bundler writes where each module came from.
  const origins = globSync(join(DIST, "*.js")).flatMap((file) => [
    ...Deno.readTextFileSync(file).matchAll(
      /^\/\/ .*?\/((?:@[\w.-]+\/)?[\w.-]+)\/(\d+\.\d+\.\d+)\//gm,
    ),
  ]);
  const bundled = new Set(origins.map(([, name, version]) => `${name} ${version}`));
  assert.ok(bundled.size > 30);
  const listed = new Map(
    notices.split(/^={80}\n/m).map((notice) => [/^\S+ \S+/.exec(notice)[0], notice]),
  );
  assert.deepEqual([...bundled].filter((id) => !listed.has(id)), []);
  const noticeOf = (name) => listed.values().find((notice) => notice.startsWith(`${name} `));
  assert.match(noticeOf("@resvg/resvg-wasm"), /Mozilla Public License Version 2.0/);
  assert.match(noticeOf("@electric-sql/pglite"), /PostgreSQL Global Development Group/);
  assert.match(noticeOf("dejavu-fonts-ttf"), /Bitstream/);
  assert.equal(noticeOf("playwright-core"), undefined);
});

Deno.test("an upgrade keeps one earlier version, and a failed one changes nothing", async () => {
  await using folder = scratch();
  const from = (version) => install(folder, "--base-url=.", "--version", version);
  const installed = () => readdirSync(folder.path(PREFIX), { recursive: true }).sort();
  for (const version of ["1", "2", "3"]) {
    await release(folder, version);
    assert.equal((await from(version)).code, 0);
  }
  assert.equal(readdirSync(folder.path(PREFIX, "lib/crucible")).length, 3);
  const before = installed();

  folder.write({ [await release(folder, "4")]: "damaged" });
  await release(folder, "5", "exit 1");
  folder.write({ "v6/SHA256SUMS": "<html>" });
  for (
    const [version, message] of [
      ["4", /the checksum of .* nothing was installed/],
      ["5", /does not start here/],
      ["v6", /SHA256SUMS does not list crucible-/],
      ["7", /cannot fetch \.\/v7\/SHA256SUMS/],
    ]
  ) {
    const { code, stderr } = await from(version);
    assert.equal(code, 1);
    assert.match(stderr, message);
    assert.deepEqual(installed(), before);
  }
  assert.equal(await succeeds([folder.path(PREFIX, "bin/crux"), "ls"]), "crucible 3 crux ls\n");
});

Deno.test("the installer assumes no address, and names a bad option", async () => {
  await using folder = scratch();
  for (
    const [args, message] of [[[], /say what to install/], [["--git"], /needs a value/], [
      ["-x"],
      /unknown option -x/,
    ]]
  ) {
    const { code, stderr } = await install(folder, ...args);
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
  assert.equal(folder.exists(PREFIX), false);
});
