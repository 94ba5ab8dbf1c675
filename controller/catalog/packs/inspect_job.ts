// What the child process does with a pack: all that a bad one could make slow or large.

import { existsSync, lstatSync, readdirSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { paramsSchema } from "../../../dsl/workflow/compile.ts";
import { schemaOfParams } from "../../../dsl/workflow/params/schema.ts";
import { filesUnder } from "../../../engine/base/files.ts";
import { callsModel, podNeeds } from "../../../engine/remote/cluster/describe_run.ts";
import { archivePack, unpackPack } from "../../../engine/remote/cluster/pack_archive.ts";
import { buildGraph } from "../../../engine/runtime/executor/mod.ts";
import { loadManifest, loadPack, type Manifest } from "../../../engine/pack/manifest/mod.ts";
import { readSource } from "../../../engine/pack/files.ts";
import { admitWithFiles } from "../../../engine/lanes/playbook/pack_files.ts";
import { checkedEntries } from "../../base/archives.ts";
import { explainToClient } from "../../base/errors.ts";
import type { PackDescription } from "../../base/pack_types.ts";
import { describeExposure } from "../../../engine/host/agents/exposure.ts";
import { type InspectJob, type InspectReply, MANIFEST, MAX_UNPACKED_BYTES } from "./inspect.ts";
import { waysOut } from "./ways_out.ts";
import { isGate } from "../../../dsl/plan/queries.ts";

export async function runInspectJob(job: InspectJob): Promise<InspectReply> {
  try {
    const dir = job.archive ? await unpack(job.archive, job.dir) : job.dir;
    if (!existsSync(join(dir, MANIFEST))) {
      throw new UserError(`the pack has no ${MANIFEST} at its top`);
    }
    if (!job.archiveTo) {
      // Only ever into an unpacked copy: a folder inside a compiled binary cannot be entered.
      Deno.chdir(dir);
      return { description: await describe(job.params) };
    }
    // What is described is what was stored, without the files that archiving leaves out.
    Deno.writeFileSync(job.archiveTo, await archivePack(dir));
    return await runInspectJob({ archive: job.archiveTo, dir: `${job.archiveTo}.dir` });
  } catch (error) {
    const refusal = explainToClient(error);
    if (!refusal) throw error;
    return { refusal };
  }
}

/** Returns the pack's folder, which `tar czf pack.tgz pack` puts one level down. */
async function unpack(archive: string, dir: string): Promise<string> {
  const bytes = Deno.readFileSync(archive);
  for await (const _ of checkedEntries(bytes, MAX_UNPACKED_BYTES));
  Deno.mkdirSync(dir);
  await unpackPack(bytes, dir);
  const [only, ...others] = readdirSync(dir).filter((name) => !name.startsWith("."));
  const isWrapped = only && others.length === 0 && lstatSync(join(dir, only)).isDirectory();
  return isWrapped ? join(dir, only) : dir;
}

async function describe(params?: Record<string, string>): Promise<PackDescription> {
  checkSelfContained(await loadManifest(MANIFEST));
  const pack = await loadPack(MANIFEST, {
    params,
    standIns: params === undefined,
    inlineFiles: true,
  });
  const { manifest, lane, workflow, warnings } = pack;
  const { harness, requires, prefers, allow_unverified_image } = manifest.agent;
  const source = manifest.workflow?.file ?? "workflow.star";
  const isCompiled = manifest.workflow?.file || (workflow && !manifest.workflow?.task?.length);
  const tasks = workflow?.tasks ?? [];
  const [slowest] = tasks.filter((task) => task.timeoutSecs && !isGate(task))
    .sort((a, b) => b.timeoutSecs! - a.timeoutSecs!);
  const caps = new Set(tasks.flatMap((task) => task.needs ?? []));
  return {
    lane,
    schema: isCompiled ? paramsSchema(readSource(source)) : schemaOfParams([]),
    graph: workflow ? admitWithFiles(buildGraph(workflow, caps), manifest) : null,
    slowest: slowest && { task: slowest.name, secs: slowest.timeoutSecs! },
    secrets: manifest.secret,
    backend: manifest.agent.backend,
    agent: { harness, requires, prefers, allow_unverified_image, callsModel: callsModel(pack) },
    pod: podNeeds(manifest),
    exposure: describeExposure({ manifest, env: {} }),
    unconfined: waysOut(manifest),
    target: manifest.dispatch.target,
    warnings,
    files: filesUnder(".").map((path) => ({ path, size: lstatSync(path).size })),
  };
}

/** A pack runs from a copy of its own folder, with nothing beside it. */
function checkSelfContained({ workflow, workspace, repo, packDir }: Manifest): void {
  const usedRepo = workspace.setup_cmd || isAbsolute(repo?.path ?? "") ? undefined : repo?.path;
  const paths = {
    "workflow.file": workflow?.file,
    "workspace.dir": workspace.dir,
    "repo.path": usedRepo,
  };
  for (const [key, path] of Object.entries(paths)) {
    if (!path || relative(packDir, resolve(packDir, path)).split("/")[0] !== "..") continue;
    const fix = key === "repo.path" ? "; name the repository with repo.url" : "";
    throw new UserError(`${key} is "${path}", which is outside the pack${fix}`);
  }
}
