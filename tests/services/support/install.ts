// Installs what the service tests need, once, into a cache that every user can read.

import { tmpdir } from "node:os";
import { join } from "node:path";
import { exists } from "../../support/mod.ts";

const CACHE = Deno.env.get("CRUCIBLE_TEST_CACHE") ?? join(tmpdir(), "crucible-test-tools");

/** Runs a program to its end and returns its output. Throws with its stderr if it fails. */
export async function sh(argv, options = {}) {
  const { success, stdout, stderr } = await new Deno.Command(argv[0], {
    args: argv.slice(1),
    ...options,
  }).output();
  const text = (bytes) => new TextDecoder().decode(bytes);
  if (!success) throw new Error(`${argv.join(" ")} failed:\n${text(stdout)}${text(stderr)}`);
  return text(stdout).trimEnd();
}

async function locked(name, action) {
  Deno.mkdirSync(CACHE, { recursive: true });
  using lock = await Deno.open(join(CACHE, `${name}.lock`), { create: true, write: true });
  await lock.lock(true);
  return await action();
}

function cached(installer, packages, install) {
  const name = [installer, ...packages].join("-").replace(/[^\w.-]+/g, "_");
  const dir = join(CACHE, name);
  return locked(name, async () => {
    if (!exists(`${dir}.done`)) {
      await sh(["rm", "-rf", dir]);
      await install(dir);
      Deno.writeTextFileSync(`${dir}.done`, "");
    }
    return dir;
  });
}

/** Looks for an installed program, but never while another test is halfway through installing it. */
export function betweenInstalls(look) {
  return locked("apt", look);
}

/** Installs Debian packages that are missing. */
export function apt(...packages) {
  return locked("apt", async () => {
    const states = await sh(["dpkg-query", "-W", "-f=${db:Status-Status}\n", ...packages])
      .catch(() => "missing");
    if (states.split("\n").every((state) => state === "installed")) return;
    const aptGet = [...Deno.uid() === 0 ? [] : ["sudo", "-E"], "apt-get", "-qy"];
    const env = { DEBIAN_FRONTEND: "noninteractive" };
    await sh([...aptGet, "update"], { env });
    await sh([...aptGet, "install", "--no-install-recommends", ...packages], { env });
  });
}

/** Installs conda-forge packages (`name=version`) and returns their bin folder. */
export async function conda(...packages) {
  const create = (dir) =>
    sh(["micromamba", "create", "-qy", "-p", dir, "-c", "conda-forge", ...packages]);
  return join(await cached("conda", packages, create), "bin");
}

/** Installs npm packages (`name@version`) without their scripts and returns their node_modules. */
export async function npm(...packages) {
  const install = (dir) => sh(["npm", "install", "--ignore-scripts", "--prefix", dir, ...packages]);
  return join(await cached("npm", packages, install), "node_modules");
}

/** Installs PyPI packages (`name==version`) beside a Python of their own, and returns its bin folder. */
export async function pip(...packages) {
  async function install(dir) {
    await sh(["micromamba", "create", "-qy", "-p", dir, "-c", "conda-forge", "python=3.12", "pip"]);
    await sh([join(dir, "bin/python"), "-m", "pip", "install", "-q", ...packages]);
  }
  return join(await cached("pip", packages, install), "bin");
}

/** Unpacks the PyPI wheel built for `platform`, which may not be this one, and returns its bin folder. */
export async function wheel(name, platform) {
  const flags = ["--no-deps", "--only-binary=:all:", "--python-version=3.12"];
  const install = (dir) =>
    sh(["python3", "-m", "pip", "install", ...flags, "--platform", platform, "-t", dir, name]);
  return join(await cached("wheel", [name], install), "bin");
}
