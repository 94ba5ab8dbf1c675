// The programs that the user has installed outside the system's folders. Never a whole folder that
// may also hold keys, such as `~/.cargo` or `~/.local`.

import { cpSync, existsSync, readdirSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { Env } from "../../base/env.ts";
import { textIfAny } from "../../base/files.ts";
import { entryAt, isWithin } from "../workspace/files.ts";
import { type Mount, mount } from "./mount.ts";
import { inSystem } from "./system.ts";

/** Under the home folder. */
const USUAL_HOMES = [
  ...[".rustup", ".pyenv", ".nvm", ".volta", ".asdf", ".rbenv", ".ghcup", ".opam", ".elan", "sdk"],
  ...[".sdkman/candidates", ".julia/juliaup", ".local/pipx", ".config/mise", ".tool-versions"],
  ...["uv/python", "uv/tools", "pipx", "mise", "fnm"].map((name) => `.local/share/${name}`),
];
/** Variables that hold a toolchain's paths, or those of certificates. */
const PATH_VARIABLE = new RegExp(
  "^((RUSTUP|JAVA|CUDA|VOLTA|ANDROID)_HOME|(PYENV|DOTNET|VCPKG)_ROOT|GOROOT|NVM_DIR|VIRTUAL_ENV|" +
    "CONDA_PREFIX|UV_(PYTHON_INSTALL|TOOL)_DIR|(LD_)?LIBRARY_PATH|CPATH|PKG_CONFIG_PATH|CC|CXX|" +
    "PIP_(CERT|FIND_LINKS)|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|\\w+_CA_BUNDLE|\\w+_CAINFO)$",
);
/** Beside a `bin` folder, these say that its parent is one toolchain and nothing else. */
const WHOLE_PREFIX = ["pyvenv.cfg", "conda-meta", "pkg/tool", "release", "lib/rustlib"];
const BESIDE_BIN = ["lib", "lib64", "libexec", "include"];

/**
 * `untrusted` are folders that an agent writes: a link there is not followed. `closed` are folders
 * that no toolchain may bring along.
 */
export function toolchainMounts(
  env: Env,
  { untrusted, closed }: { untrusted: (path: string) => boolean; closed: string[] },
): Mount[] {
  const home = env.HOME ?? "/";
  const usable = (path: string) =>
    isAbsolute(path) && existsSync(path) && !untrusted(path) &&
    !untrusted(Deno.realPathSync(path));
  const onPath = (env.PATH ?? "").split(":").filter(usable).map((folder) => resolve(folder));
  const named = Object.entries(env).filter(([name]) => PATH_VARIABLE.test(name))
    .flatMap(([, value]) => value.split(":")).filter(usable).map((path) => resolve(path));
  const linked = onPath.filter((folder) => !/^(\/usr)?\/s?bin$/.test(folder)).flatMap(linkTargets);
  const found = [
    ...USUAL_HOMES.map((name) => join(home, name)),
    ...named,
    ...onPath.flatMap((folder) => [folder, ...around(folder)]),
    ...linked.filter(usable).flatMap(programFiles),
  ].filter(usable).flatMap((path) => [path, Deno.realPathSync(path)]);
  const kept = [home, join(home, ".local"), ...closed];
  const paths = [...new Set(found)].filter((path) =>
    !kept.some((folder) => isWithin(path, folder) || isWithin(Deno.realPathSync(path), folder)) &&
    (!inSystem(path) || kept.some((folder) => folder !== "/" && isWithin(folder, path)))
  );
  return paths.filter((path) => !paths.some((other) => other !== path && isWithin(other, path)))
    .map((path) => mount("read", path, Deno.realPathSync(path)));
}

/** Copies in `scratch`. pyenv writes its shims after each `pip install`, and fails that if it cannot. */
export function writableShims({ PATH = "" }: Env, toolchains: Mount[], scratch: string): Mount[] {
  const shims = PATH.split(":").filter((folder) =>
    /pyenv\/shims$/.test(folder) && toolchains.some(({ path }) => path === dirname(folder))
  );
  return [...new Set(shims)].filter(existsSync).map((folder, index) => {
    cpSync(folder, join(scratch, `shims-${index}`), { recursive: true, verbatimSymlinks: true });
    return mount("write", folder, join(scratch, `shims-${index}`));
  });
}

/** What a program needs, given where it really lies. */
export function programFiles(real: string): string[] {
  const packages = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
  if (packages) return [packages];
  return basename(dirname(real)) === "bin" ? [dirname(real), ...around(dirname(real))] : [real];
}

function around(folder: string): string[] {
  const prefix = dirname(folder);
  if (["shims", ".bin"].includes(basename(folder))) return [prefix];
  if (basename(folder) !== "bin") return [];
  if (!WHOLE_PREFIX.some((name) => existsSync(join(prefix, name)))) {
    return BESIDE_BIN.map((name) => join(prefix, name));
  }
  const python = /^home\s*=\s*(\/.*?)\s*$/m.exec(textIfAny(join(prefix, "pyvenv.cfg")));
  if (!python) return [prefix];
  return [prefix, python[1], ...BESIDE_BIN.map((name) => join(python[1], "..", name))];
}

function linkTargets(folder: string): string[] {
  if (!entryAt(Deno.realPathSync(folder))?.isDirectory) return [];
  return readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink())
    .map(({ name }) => join(folder, name)).filter(existsSync)
    .map((link) => Deno.realPathSync(link))
    .filter((real) => entryAt(real)!.isFile && (entryAt(real)!.mode & 0o111) !== 0);
}
