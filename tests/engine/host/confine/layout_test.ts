// What goes into a sandbox, and what is said when none can start. None is started here.

import assert from "node:assert/strict";
import { Processes } from "../../../../engine/base/process/mod.ts";
import { blockedPaths, withheldVariables } from "../../../../engine/host/confine/blocked.ts";
import { mountArguments } from "../../../../engine/host/confine/bubblewrap.ts";
import { sandboxVariables } from "../../../../engine/host/confine/environment.ts";
import { clearMountPoints, layered, mount } from "../../../../engine/host/confine/mount.ts";
import { usersSettings } from "../../../../engine/host/confine/package_managers.ts";
import { remedy } from "../../../../engine/host/confine/remedy.ts";
import { portsInUse, seatbeltProfile } from "../../../../engine/host/confine/seatbelt.ts";
import { gpuMounts } from "../../../../engine/host/confine/system.ts";
import { toolchainMounts } from "../../../../engine/host/confine/toolchains.ts";
import { BASE_ENV, scratch } from "../../../support/mod.ts";
import { Furnisher } from "../../../../engine/host/confine/furnisher.ts";
import { PackPaths } from "../../../../engine/host/confine/pack_paths.ts";
import { loadManifest } from "../../../../engine/pack/manifest/mod.ts";

Deno.test("each system is told its own fix", () => {
  const on = (cause, files, more) => remedy(cause, { read: (path) => files[path] ?? "", ...more });
  const missing = "bwrap is not on PATH";
  const release = (text) => ({ "/etc/os-release": text });
  assert.match(
    on(missing, release("ID=pop\nID_LIKE=ubuntu")),
    /sudo apt-get install -y bubblewrap$/,
  );
  assert.match(on(missing, release("ID=fedora"), { root: true }), /: dnf install -y bubblewrap$/);
  const noble = { "/proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1" };
  assert.match(on("denied", noble), /userns, \}' \| sudo tee .* \| sudo apparmor_parser -r$/);
  assert.match(on("denied", noble, { container: true }), /docker run .*systempaths=unconfined$/);
  const off = { "/proc/sys/user/max_user_namespaces": "0" };
  assert.match(on("denied", off), /sudo sysctl -w user.max_user_namespaces=\d+$/);
});

Deno.test("settings come in without their credentials, and name the mirrors", async () => {
  await using home = scratch({
    ".npmrc":
      "registry=https://me:canary@npm.example/\n//npm.example/:_authToken=canary\n; old: canary\nproxy=http://out.example\n",
    ".yarnrc.yml": 'npmRegistryServer: "https://yarn.example"\nnpmAuthToken: canary\n',
    ".config/pip/pip.conf": "[global]\r\nindex-url = http://pip.example:8080/simple\r\n",
    ".cargo/config.toml":
      '[registries.own]\nindex = "sparse+https://cargo.example/"\ntoken = "canary"\n[build]\ntarget-dir = "/canary"\n',
    ".m2/settings.xml":
      '<settings xmlns="http://maven.apache.org/S">\n<servers><server>\n<id>canary</id></server></servers>\n<mirror><url>https://maven.example/m2</url></mirror></settings>',
    ".config/go/env": "GOPROXY=https://go.example,direct\nGOFLAGS=-mod=mod\n",
    ".gitconfig": '[user]\n\tname = Me\n[url "https://canary@example.com"]\n\tinsteadOf = x\n',
  });
  const { files, mirrors, go } = usersSettings({
    HOME: home.dir,
    UV_INDEX_URL: "https://a:canary@uv.example",
  });
  assert.doesNotMatch(JSON.stringify([files, mirrors]), /canary|out\.example|apache\.org"\]/);
  assert.deepEqual(
    mirrors.filter((host) => /example|apache/.test(host)).sort(),
    "cargo go maven npm pip uv yarn".split(" ").map((name) =>
      `${name}.example${name === "pip" ? ":8080" : ""}`
    ),
  );
  assert.deepEqual([go.GOFLAGS, files[".gitconfig"]], ["-mod=mod", "[user]\n\tname = Me\n"]);
});

Deno.test("a variable enters if it sets up a tool or the pack names it, and a key only if listed", () => {
  const host = {
    RUSTFLAGS: "-O",
    CARGO_HOME: "/c",
    NODE_AUTH_TOKEN: "k",
    HF_TOKEN: "k",
    SIZE: "9",
    OTHER: "x",
    DB: "pg://a:b@h",
  };
  assert.deepEqual(sandboxVariables(host, [], "run $SIZE ${DB} $HF_TOKEN"), {
    RUSTFLAGS: "-O",
    SIZE: "9",
    DB: "pg://h",
  });
  assert.deepEqual(sandboxVariables(host, ["HF_*"]), { RUSTFLAGS: "-O", HF_TOKEN: "k" });
  const said = ["KeyError: 'DATA_DIR'\nHF_TOKEN is not set\nNOT_HERE"];
  assert.deepEqual(
    withheldVariables(said, { DATA_DIR: "d", HF_TOKEN: "k" }, {}).map(({ allow }) => allow),
    ['env = ["DATA_DIR"]', undefined],
  );
});

Deno.test("toolchains come without the keys beside them, and a link that an agent made leads nowhere", async () => {
  const files =
    ".cargo/bin/cargo .cargo/credentials.toml .rustup/a .nvm/a .local/bin/a .local/share/uv/python/a .local/share/keyrings/a tools/go/bin/go tools/go/pkg/tool/a .ssh/key work/bin/a";
  await using home = scratch(
    Object.fromEntries(files.split(" ").map((name) => [name, "#!/bin/sh"])),
  );
  Deno.symlinkSync(home.path(".ssh/key"), home.path("work/bin/key"));
  const PATH = [".cargo/bin", ".local/bin", "tools/go/bin", "work/bin", "."].map((it) =>
    home.path(it)
  ).join(":");
  const untrusted = (path) => path.startsWith(home.path("work"));
  assert.deepEqual(
    toolchainMounts({ HOME: home.dir, PATH }, { untrusted, closed: [] }).map(({ path }) =>
      path.slice(home.dir.length + 1)
    ).sort(),
    [".cargo/bin", ".local/bin", ".local/share/uv/python", ".nvm", ".rustup", "tools/go"],
  );
});

Deno.test("GPUs are passed in as devices, and disks are not", async () => {
  await using dev = scratch({ nvidia0: "", "nvidia-uvm": "", "dri/card0": "", kfd: "", sda: "" });
  const words = mountArguments(gpuMounts(dev.dir));
  assert.deepEqual(
    words.filter((_, index) => words[index - 1] === "--dev-bind").sort(),
    ["dri", "kfd", "nvidia-uvm", "nvidia0"].map((name) => dev.path(name)),
  );
});

Deno.test("a link that a sandbox left in a cache is not followed by the next mount", async () => {
  await using folder = scratch({ "state/cache/.keep": "", "elsewhere/a": "" });
  Deno.symlinkSync(folder.path("elsewhere"), folder.path("state/cache/models"));
  const mounts = [
    mount("write", "/h/.cache", folder.path("state/cache")),
    mount("read", "/h/.cache/models/big"),
  ];
  clearMountPoints(mounts, folder.path("state"));
  assert.deepEqual([folder.exists("state/cache/models"), folder.exists("elsewhere/a")], [
    false,
    true,
  ]);
});

Deno.test("only a complaint about a path that the sandbox hid is reported", async () => {
  await using top = scratch({
    "home/data/a": "",
    "home/.aws/config": "",
    "pack/work/a": "",
    "pack/cases": "",
    "pack/out/a": "",
  });
  const [home, packDir, cwd] = ["home", "pack", "pack/work"].map((name) => top.path(name));
  const mounts = [mount("write", home, "/scratch"), mount("blank", packDir), mount("write", cwd)];
  const report = (line) =>
    blockedPaths([line], {
      mounts,
      cwd,
      home,
      packDir,
      programs: [],
      sealed: [top.path("pack/cases")],
    }).map((
      { allow },
    ) => allow ?? "closed");
  assert.deepEqual(
    report(`FileNotFoundError: [Errno 2] No such file or directory: '${home}/data/a'`),
    ['read_only = ["~/data/a"]'],
  );
  assert.deepEqual(report("sh: 1: cannot create ../out/new: Directory nonexistent"), [
    'read_write = ["out"]',
  ]);
  assert.deepEqual(report(`touch: cannot touch '${home}/data/new': No such file`), [
    'read_write = ["~/data"]',
  ]);
  assert.deepEqual(report(`cat: ../cases ${home}/.aws/config: No such file`), ["closed", "closed"]);
  assert.deepEqual(report(`cat: ${home}/typo ${cwd}/a: No such file`), []);
  assert.deepEqual(report(`loaded ${home}/data/a`), []);
});

Deno.test("the Seatbelt profile denies by default, and a deeper rule comes later", () => {
  const mounts = layered([
    mount("read", "/nowhere/pack/work/.git"),
    mount("write", "/nowhere/pack/work"),
    mount("blank", "/nowhere/pack"),
    mount("read", '/nowhere/a "b"'),
    mount("write", "/tmp", "/nowhere/scratch"),
  ]);
  const table =
    "tcp4  0  0  127.0.0.1.5432  *.*  LISTEN\ntcp46 0 0 *.80 *.* LISTEN\ntcp4 0 0 10.0.0.2.5000 10.0.0.3.443 ESTABLISHED";
  const profile = seatbeltProfile(mounts, portsInUse(table));
  assert.match(profile, /^\(version 1\)\n\(deny default\)\n/);
  assert.doesNotMatch(profile, /remote ip "\*|\(allow network\*|SecurityServer/);
  assert.deepEqual(profile.split("\n").slice(-9), [
    '(allow file-read* file-write* network-bind network-outbound (subpath "/nowhere/scratch"))',
    '(deny file-read-data file-write* (subpath "/nowhere/pack"))',
    '(allow file-read* (subpath "/nowhere/a \\"b\\""))',
    '(deny file-write* (subpath "/nowhere/a \\"b\\""))',
    '(allow file-read* file-write* network-bind network-outbound (subpath "/nowhere/pack/work"))',
    '(allow file-read* (subpath "/nowhere/pack/work/.git"))',
    '(deny file-write* (subpath "/nowhere/pack/work/.git"))',
    '(deny network-outbound (remote ip "localhost:5432"))',
    '(deny network-outbound (remote ip "localhost:80"))',
  ]);
});

Deno.test("a command's time starts when its sandbox is ready, and its streams are its own", async () => {
  await using processes = new Processes({ env: BASE_ENV });
  const run = (first, stdin) =>
    processes.run(["sh", "-c", "cat; printf 'a\\0b' >&2"], {
      cwd: "/",
      stdin,
      enclosure: ["sh", "-c", `${first}; exec "$@"`, "sh"],
    });
  const began = performance.now();
  const exit = await run("sleep 0.5", "one\ntwo");
  assert.deepEqual([exit.code, exit.stdout, exit.stderr], [0, "one\ntwo", "a\0b"]);
  assert.ok(exit.durationMs <= performance.now() - began - 500);
  const { ending, hint } = await run("echo no namespaces >&2; exit 1");
  assert.deepEqual([ending, hint], ["spawn_failed", "the sandbox did not start: no namespaces"]);
});

Deno.test("GOPROXY loses its password, as every URL does, unless the pack lists it", async () => {
  for (const [listed, expected] of [["", "go.example"], ['"GOPROXY"', "me:canary@go.example"]]) {
    await using pack = scratch({
      "crucible.toml": `[agent]\n[confine]\nenv = [${listed}]`,
      "workspace/file": "",
    });
    const manifest = await loadManifest(pack.path("crucible.toml"));
    const home = pack.path("home");
    const env = { HOME: home, GOPROXY: "https://me:canary@go.example" };
    const paths = new PackPaths(manifest, pack.path("state"), home);
    const processes = Object.assign(new Processes({ env }), { home, paths });
    const tree = manifest.workspaceDir;
    const cell = { occupant: "turn", step: "agent", tree, command: "", mounts: [] };
    const given = await new Furnisher(processes, manifest, [])
      .furnish(cell, { cwd: tree }, pack.path("scratch"));
    assert.equal(given.env.GOPROXY, `https://${expected}`);
  }
});
