// The `openshell` backend: a new OpenShell sandbox for each turn, driven through its CLI. The tree
// goes up, the harness runs, the tree comes back, and the sandbox is deleted whatever happened.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { stringify } from "yaml";
import { UserError } from "../../../../../dsl/errors.ts";
import { own } from "../../../../../dsl/json.ts";
import { findProgram } from "../../../../base/process/find_program.ts";
import type { Exit } from "../../../../base/process/mod.ts";
import { temporaryDir } from "../../../workspace/files.ts";
import { git } from "../../../workspace/mod.ts";
import type { AgentContext } from "../../types.ts";
import { cloudAccess } from "../clouds.ts";
import type { Backend, Job } from "../types.ts";
import { mirror } from "./mirror.ts";
import { sandboxPolicy } from "./policy.ts";
import { deleteLeftovers, Sandbox } from "./sandbox.ts";
import { BUNDLE, LOGINS, stageBundle, takeBackLogin } from "./stage.ts";
import { isLoopbackHost } from "../../../../pack/manifest/endpoint.ts";

export function openshellBackend(context: AgentContext): Backend {
  const { manifest: { agent }, overrides, env } = context;
  const imageOf = (sandbox?: string) =>
    sandbox ? own(agent.sandbox, sandbox)?.image : overrides?.sandboxImage ?? agent.sandbox_image;
  const problems = (sandbox?: string) => [
    ...findProgram("openshell", env.PATH) ? [] : [
      "the openshell command is not on PATH; install it from https://github.com/NVIDIA/OpenShell",
    ],
    ...imageOf(sandbox) ? [] : ["the openshell backend needs [agent].sandbox_image"],
  ];
  let swept: Promise<void> | undefined;

  return {
    check: (_harness, sandbox) => Promise.resolve(problems(sandbox)),

    reach(url) {
      if (!isLoopbackHost(URL.parse(url)?.hostname ?? "")) return url;
      const podman = (overrides?.computeDriver ?? "podman") === "podman";
      const hostname = `host.${podman ? "containers" : "openshell"}.internal`;
      return Object.assign(new URL(url), { hostname }).href;
    },

    async run(job) {
      const [problem] = problems(job.sandbox);
      if (problem) throw new UserError(problem);
      await (swept ??= deleteLeftovers(context));
      using scratch = temporaryDir();
      const { hosts } = cloudAccess(job.harness, { HOME: "/", ...env, ...job.env }, "/");
      const policy = join(scratch.path, "policy.yaml");
      Deno.writeTextFileSync(policy, stringify(sandboxPolicy(context.manifest, { ...job, hosts })));
      await using sandbox = new Sandbox(context, job);
      await sandbox.create(qualified(imageOf(job.sandbox)!), policy);
      return await runIn(sandbox, context, job, scratch.path);
    },
  };
}

async function runIn(
  sandbox: Sandbox,
  context: AgentContext,
  job: Job,
  scratch: string,
): Promise<Exit> {
  const remote = await sandbox.survey(job.harness.name);
  const [tree, bundle] = [basename(job.dir), BUNDLE].map((name) => join(remote.workdir, name));
  const kept = join(context.stateDir, "agent-state", job.conversationKey);
  const logins = await stageBundle(context, job, {
    ...remote,
    tree,
    bundle,
    kept,
    local: join(scratch, BUNDLE),
  });
  await ownObjects(context, job.dir);
  await sandbox.upload(job.dir);
  await sandbox.upload(join(scratch, BUNDLE));

  const fetch = async (from: string, to: string) => {
    using copy = temporaryDir();
    await sandbox.download(from, copy.path);
    mirror(copy.path, to);
  };
  job.onCopy(() => fetch(tree, job.dir));
  const exit = await sandbox.exec(["sh", join(bundle, "run.sh")], tree);
  if (logins.length > 0) {
    await fetch(join(bundle, LOGINS), join(scratch, LOGINS));
    for (const login of logins) takeBackLogin(login, join(scratch, LOGINS));
  }
  // A turn that was stopped keeps its changes too: a loop may still measure them.
  await fetch(tree, job.dir);
  Deno.mkdirSync(dirname(kept), { recursive: true, mode: 0o700 });
  await fetch(join(bundle, "kept"), kept);
  for (const line of await sandbox.blockedConnections()) job.log(`blocked: ${line}`);
  return exit;
}

/** An isolated task's clone borrows objects from the host, which the sandbox cannot reach. */
async function ownObjects({ processes }: AgentContext, dir: string): Promise<void> {
  if (!existsSync(join(dir, ".git/objects/info/alternates"))) return;
  await git(["repack", "-a", "-d", "-q"], { cwd: dir, processes });
}

/** OpenShell takes a name with no tag and no slash for one of NVIDIA's own images. */
function qualified(image: string): string {
  return /[/:@]/.test(image) ? image : `${image}:latest`;
}
