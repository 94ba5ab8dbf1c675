// A call of a GitHub Actions workflow. Its result is a `result.json` in one of its artifacts.

import { join } from "node:path";
import { unzipSync } from "fflate";
import { UserError } from "../../../../dsl/errors.ts";
import { isObject, tryParseJson } from "../../../../dsl/json.ts";
import type { CallTarget } from "../../../../dsl/plan/types.ts";
import {
  awaitRun,
  dispatchWorkflow,
  locateWorkflow,
  withToken,
} from "../../../remote/github/actions.ts";
import { type GitHub, openGitHub } from "../../../remote/github/client.ts";
import type { Outcome } from "../../../runtime/executor/mod.ts";
import { failed, passed } from "../../../runtime/tasks/mod.ts";
import type { Call } from "./call.ts";
import { claimOutput } from "../../../host/agents/outputs.ts";
import { withFolder } from "../../../base/files.ts";

const MAX_ARTIFACT_BYTES = 256 << 20;
const RESULT_FILE = "result.json";

type Target = Extract<CallTarget, { kind: "github_workflow" }>;
type RunId = { owner: string; repo: string; run_id: number };

/** A run is known by being the one that is new, so dispatches take turns. */
let lastDispatch: Promise<unknown> = Promise.resolve();

export async function callWorkflow(call: Call, target: Target): Promise<Outcome> {
  const { run, job, signal } = call;
  const env = await withToken(run.env, "a github_workflow call");
  const note = (line: string) => run.onLines?.(line, job.id);
  const github = openGitHub(env, { note, signal });
  const workflow = locateWorkflow(target);
  if (!call.handle) {
    const write = {
      kind: "workflow-dispatch",
      tool: job.id.task,
      target: target.repo,
      inGraph: true,
    } as const;
    const refusal = claimOutput({ ...run, record: (event) => run.journal.append(event) }, write);
    if (refusal) return failed(refusal);
    const inputs = call.arguments() as Record<string, string>;
    const advice = "any could be this call's; none was cancelled";
    const dispatched = lastDispatch.then(() =>
      dispatchWorkflow(github, workflow, { ref: target.ref, inputs, advice, note, signal })
    );
    lastDispatch = dispatched.catch(() => {});
    call.recordHandle(String(await dispatched));
  }
  const id = { owner: workflow.owner, repo: workflow.repo, run_id: Number(call.handle) };
  // Once it is cancelled, a resume starts another. If that fails, the resume finds this one.
  const onCancelled = () => call.recordHandle("");
  const { conclusion, html_url } = await awaitRun(github, id, { env, note, signal, onCancelled });
  const ended = `${html_url} ended in ${conclusion}`;
  const links = [html_url];
  if (conclusion === "skipped" || conclusion === "neutral") {
    return { ...passed({}), note: ended, links };
  }
  if (conclusion !== "success") return { ...failed(ended), links };
  if (target.artifact === undefined) return { ...passed({}), links };

  const paths = call.task.emitsFiles.map(({ path }) => join(path));
  const files = await readArtifact(github, id, target.artifact, [RESULT_FILE, ...paths]);
  for (const path of paths.filter((path) => files.has(path))) {
    Deno.writeFileSync(withFolder(join(call.into, path)), files.get(path)!);
  }
  const bytes = files.get(RESULT_FILE);
  const output = bytes ? tryParseJson(run.processes.redact(new TextDecoder().decode(bytes))) : {};
  return {
    ...isObject(output) ? passed(output) : failed(`its ${RESULT_FILE} is not a JSON object`),
    links,
  };
}

async function readArtifact(
  github: GitHub,
  id: RunId,
  name: string,
  wanted: string[],
): Promise<Map<string, Uint8Array>> {
  const { data: { artifacts } } = await github.rest.actions.listWorkflowRunArtifacts({
    ...id,
    name,
  });
  const artifact = artifacts.find((it) => it.name === name && !it.expired);
  if (!artifact) throw new UserError(`its run has no artifact "${name}"`);
  const tooLarge = new UserError(`the artifact "${name}" is over the limit of 256 MiB`);
  if (artifact.size_in_bytes > MAX_ARTIFACT_BYTES) throw tooLarge;
  const { owner, repo } = id;
  const request = { owner, repo, artifact_id: artifact.id, archive_format: "zip" };
  const { data } = await github.rest.actions.downloadArtifact(request);
  let room = MAX_ARTIFACT_BYTES;
  try {
    return new Map(Object.entries(unzipSync(new Uint8Array(data as ArrayBuffer), {
      filter({ name, originalSize }) {
        if (!wanted.includes(name)) return false;
        if ((room -= originalSize) < 0) throw tooLarge;
        return true;
      },
    })));
  } catch (error) {
    throw error === tooLarge ? error : new UserError(`the artifact "${name}" is not a zip archive`);
  }
}
