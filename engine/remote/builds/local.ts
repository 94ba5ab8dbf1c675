// Builds on this machine, with buildah, podman or docker.

import { basename, dirname, resolve } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { isInsecure, parseImage } from "../cluster/registry/mod.ts";
import { findProgram } from "../../base/process/find_program.ts";
import { describeExit, Processes } from "../../base/process/mod.ts";
import { buildArguments } from "./templates.ts";
import type { Build } from "./types.ts";

const TOOLS = ["buildah", "podman", "docker"];

export async function buildLocally(build: Build): Promise<void> {
  const { settings, target, env, authFile, signal, note } = build;
  const { containerfile, context, platform } = (settings.local ?? settings.cluster)!;
  const tool = settings.local?.tool ?? chooseTool(env);
  const docker = tool === "docker";
  // Docker's daemon decides for itself which registries may use plain HTTP.
  const tls = !docker && isInsecure(parseImage(target).registry, env) ? ["--tls-verify=false"] : [];
  const processes = new Processes({
    env: { ...env, ...authFile && loginEnv(resolve(authFile), docker) },
  });
  const run = async (step: string, args: string[]) => {
    const argv = [tool, step, ...tls, ...args];
    const exit = await processes.run(argv, {
      cwd: build.dir!,
      onLine: (line) => note(line),
      signal,
    });
    if (exit.code !== 0) throw new UserError(`${tool} ${step} failed: ${describeExit(exit)}`);
  };
  await run("build", [
    `--file=${containerfile}`,
    ...platform ? [`--platform=${platform}`] : [],
    `--tag=${target}`,
    ...buildArguments(build.deps),
    resolve(build.dir!, context),
  ]);
  await run("push", [target]);
}

function chooseTool(env: Record<string, string>): string {
  const tool = TOOLS.find((name) => findProgram(name, env.PATH));
  if (!tool) throw new UserError("a local build needs buildah, podman or docker on PATH");
  return tool;
}

function loginEnv(authFile: string, docker: boolean): Record<string, string> {
  if (!docker) return { REGISTRY_AUTH_FILE: authFile };
  // Docker reads only a file of this name, and otherwise pushes with its own logins.
  return basename(authFile) === "config.json" ? { DOCKER_CONFIG: dirname(authFile) } : {};
}
