// The `sandbox` backend: the host's programs under bubblewrap, with no gateway and no image. If the
// sandbox cannot start, the turn does not run.

import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { filterEnv } from "../../../base/env.ts";
import { findProgram } from "../../../base/process/find_program.ts";
import { describeExit } from "../../../base/process/mod.ts";
import { temporaryDir } from "../../workspace/files.ts";
import type { Harness } from "../harnesses/types.ts";
import { secretVariables } from "../secrets.ts";
import type { AgentContext } from "../types.ts";
import { checkOnHost } from "./host_check.ts";
import { harnessVariables } from "./isolated_env.ts";
import { hostEnvironment, runOnHost } from "./local.ts";
import { mountArguments, systemMounts, turnMounts } from "./mounts.ts";
import { writeLaunchFiles } from "./launch_files.ts";
import type { Backend } from "./types.ts";

/** Everything else stays outside, since an environment is where cloud keys are kept. */
const HARMLESS = new RegExp(
  "^(PATH|USER|LOGNAME|SHELL|TERM|TZ|LANG|LC_\\w+|NO_COLOR|(HTTPS?|NO|ALL)_PROXY|" +
    "SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|VIRTUAL_ENV|JAVA_HOME|CUDA_VISIBLE_DEVICES)$",
  "i",
);
const ISOLATION = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"];

export function bubblewrapBackend(context: AgentContext): Backend {
  const { manifest: { agent }, processes, secrets } = context;
  const host: Record<string, string> = { HOME: "/home/agent", ...hostEnvironment(context) };
  const bwrap = findProgram("bwrap", host.PATH) ?? "";
  const flags = [bwrap, ...ISOLATION, ...agent.bubblewrap.network ? ["--share-net"] : []];
  let probed: Promise<string | undefined> | undefined;

  async function probe(): Promise<string | undefined> {
    const refusal = 'the "sandbox" backend is unavailable';
    if (Deno.build.os !== "linux") return `${refusal}: it needs Linux, not ${Deno.build.os}`;
    if (!bwrap) return `${refusal}: bwrap is not on PATH; install the bubblewrap package`;
    const argv = [...flags, ...mountArguments(systemMounts()), "/bin/sh", "-c", ":"];
    const exit = await processes.run(argv, { cwd: tmpdir(), timeoutMs: 60_000 });
    if (exit.code === 0) return undefined;
    const need = Deno.uid() === 0 && exit.stderr.includes("uid map")
      ? "root cannot start it inside a controller's isolation, so run as an ordinary user"
      : "bubblewrap needs unprivileged user namespaces";
    return `${refusal}: ${describeExit(exit)}; ${need}`;
  }

  const environment = (harness: Harness) => ({
    ...filterEnv(host, (name) => HARMLESS.test(name)),
    ...harnessVariables(context, harness, host),
    ...secretVariables(secrets.all.filter((secret) => secret.forAgents && !secret.path)),
    HOME: host.HOME,
  });

  return {
    async check(harness) {
      const unavailable = await (probed ??= probe());
      const online = harness.profile || agent.broker.enabled || agent.mcp.length > 0;
      return [
        ...unavailable ? [unavailable] : [],
        ...online && !agent.bubblewrap.network
          ? ["[agent.bubblewrap].network = false cuts the agent off from its model and MCP servers"]
          : [],
        ...await checkOnHost(context, harness, host),
      ];
    },

    async run(job) {
      const { harness, dir, env: added, launch } = job;
      const unavailable = await (probed ??= probe());
      if (unavailable) throw new UserError(unavailable);
      using scratch = temporaryDir();
      const env = { ...environment(harness), ...added, PWD: dir };
      const place = { turnDir: join(scratch.path, "turn"), keptDir: "/run/crucible", env };
      const state = join(context.stateDir, "agent-state", harness.name);
      const conversations = join(state, "conversations");
      const planned = launch({ ...place, conversations, root: Deno.uid() === 0 });
      Deno.mkdirSync(place.turnDir);
      writeLaunchFiles(place.turnDir, planned);
      const mounts = await turnMounts(context, {
        ...place,
        harness,
        dir,
        host,
        state,
        scratch: scratch.path,
      });
      const argv = [...flags, ...mountArguments(mounts), "--chdir", dir, "--", ...planned.argv];
      const exit = await runOnHost(context, job, {
        ...planned,
        argv,
        env: { ...env, ...planned.env },
      });
      if (exit.code === 1 && !exit.stdout && /^bwrap: .*\n?$/.test(exit.stderr)) {
        throw new UserError(`the sandbox did not start: ${exit.stderr.trim()}`);
      }
      return exit;
    },
  };
}
