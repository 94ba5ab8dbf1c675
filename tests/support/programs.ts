// Runs programs other than Crucible, away from the developer's environment.

import { join } from "node:path";
import { BASE_ENV } from "./cli.ts";
import { ROOT } from "./files.ts";

export const DIST = Deno.env.get("CRUCIBLE_DIST") ?? join(ROOT, "dist");

/** For a Deno that runs the sources, and so needs the packages that are already downloaded. */
export const MODULE_CACHE = {
  DENO_DIR: JSON.parse(
    new TextDecoder().decode(
      new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).outputSync().stdout,
    ),
  ).denoDir,
};

export async function program([command, ...args], { cwd, env } = {}) {
  const { code, stdout, stderr } = await new Deno.Command(command, {
    args,
    cwd,
    env: { ...BASE_ENV, ...env },
    clearEnv: true,
  }).output();
  const text = (bytes) => new TextDecoder().decode(bytes);
  return { code, stdout: text(stdout), stderr: text(stderr) };
}

/** The output of a program that has to succeed. */
export async function succeeds(argv, options) {
  const { code, stdout, stderr } = await program(argv, options);
  if (code !== 0) throw new Error(`${argv.join(" ")} exited ${code}:\n${stdout}${stderr}`);
  return stdout;
}

/** Packs the build, and any stand-in binaries under `folder`'s bin/, into its subfolder `out`. */
export function packRelease(folder, out, ...flags) {
  const paths = ["--dist", DIST, "--bin", folder.path("bin"), "--out", folder.path(out)];
  return succeeds(
    [Deno.execPath(), "run", "-A", "--cached-only", "scripts/pack.ts", ...paths, ...flags],
    { cwd: ROOT, env: MODULE_CACHE },
  );
}
