// What one sandbox holds: its mounts and its variables.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Env, filterEnv } from "../../base/env.ts";
import type { Processes, RunOptions } from "../../base/process/mod.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { type Secret, secretVariables } from "../agents/secrets.ts";
import { isWithin, realLocation } from "../workspace/files.ts";
import { buildsOutside, cachesFor } from "./caches.ts";
import { type Cell, SET_UP } from "./cell.ts";
import { sandboxVariables } from "./environment.ts";
import { gitMounts } from "./git_mounts.ts";
import { clearMountPoints, hide, madeDir, type Mount, mount, mountAt } from "./mount.ts";
import type { PackPaths } from "./pack_paths.ts";
import { type Settings, usersSettings } from "./package_managers.ts";
import { gpuMounts, systemMounts } from "./system.ts";
import { toolchainMounts, writableShims } from "./toolchains.ts";

export class Furnisher {
  readonly settings: Settings;
  readonly toolchains: Mount[];

  constructor(
    private readonly processes: Processes & { home: string; paths: PackPaths },
    private readonly manifest: Manifest,
    tools: string[],
    private readonly declared: Secret[] = [],
  ) {
    const { env, paths } = processes;
    this.settings = usersSettings(env);
    this.toolchains = toolchainMounts(env, {
      untrusted: (path) => paths.isAgents(path),
      closed: [paths.packDir, paths.stateDir, paths.workspaceDir],
    }).concat(tools.map((dir) => mount("read", dir)));
  }

  async furnish(
    cell: Cell,
    { cwd, inherit }: RunOptions,
    scratch: string,
  ): Promise<{ mounts: Mount[]; env: Env }> {
    const { manifest, processes, declared: all } = this;
    const { env, home, paths } = processes;
    const { occupant, tree, command } = cell;
    const { stateDir, packDir } = paths;
    const isTurn = occupant === "turn";
    const secrets = all.filter((secret) => isTurn ? secret.forAgents : !secret.brokerOnly);
    const withheld = new Set(all.filter((it) => !secrets.includes(it)).flatMap((it) => it.sources));
    const variables = filterEnv(
      inherit
        ? filterEnv(env, (name) => inherit.includes(name))
        : sandboxVariables(env, manifest.confine.env, command),
      (name) => !withheld.has(name),
    );
    const users = { ...this.settings.go, ...variables };
    const caches = cachesFor(occupant, { stateDir, home, tree, users });
    const files = (some: typeof all) =>
      some.flatMap(({ hostPath }) => hostPath ?? []).filter(existsSync);
    const mounts = [
      ...systemMounts(),
      ...gpuMounts(),
      ...paths.hidden(tree),
      ...occupant === "holdout" && packDir !== home ? [mount("read", packDir)] : [],
      mount("write", "/tmp", madeDir(scratch, "tmp")),
      mount("write", home, this.#newHome(scratch)),
      ...caches.mounts,
      ...this.toolchains,
      ...SET_UP.includes(cell.step) ? writableShims(env, this.toolchains, scratch) : [],
      ...paths.scripts(command, { cwd, tree, anywhere: isTurn }),
      ...cell.mounts,
      ...paths.listed("confine", manifest.confine, tree),
      ...files(secrets).map((path) => mount("read", path)),
      mount("write", tree),
      ...await gitMounts(processes, tree, manifest.components.map(({ dir }) => dir)),
    ];
    const closed = [
      ...occupant === "holdout" ? [] : paths.holdoutFiles(),
      ...files(all.filter((secret) => !secrets.includes(secret))),
      ...[join(env.CARGO_HOME ?? "/nowhere", "credentials.toml")].filter(existsSync),
    ].map(realLocation);
    const isThere = (path: string) => {
      const over = mountAt(mounts, path);
      return over && over.access !== "blank" && over.source === over.path;
    };
    const open = mounts.filter(({ source }) => !closed.some((path) => isWithin(path, source)));
    const whole = [...open, ...closed.filter(isThere).map(hide)];
    clearMountPoints(whole, stateDir);
    return {
      mounts: whole,
      env: {
        ...variables,
        ...caches.env,
        ...isTurn && paths.isPrivate(tree) && buildsOutside(caches),
        ...secretVariables(secrets),
        HOME: home,
        TMPDIR: "/tmp",
      },
    };
  }

  #newHome(scratch: string): string {
    for (const [name, text] of Object.entries(this.settings.files)) {
      madeDir(scratch, "home", dirname(name));
      Deno.writeTextFileSync(join(scratch, "home", name), text);
    }
    return madeDir(scratch, "home");
  }
}
