// Builds by dispatching a GitHub Actions workflow.

import { Buffer } from "node:buffer";
import { parse } from "yaml";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { fieldOf, isObject, type Json } from "../../../dsl/json.ts";
import { at, entriesAt } from "../../../dsl/json_paths.ts";
import { didYouMean } from "../../../dsl/suggest.ts";
import type { BuildSettings } from "../../pack/manifest/mod.ts";
import { awaitRun, dispatchWorkflow, locateWorkflow, withToken } from "../github/actions.ts";
import { openGitHub } from "../github/client.ts";
import type { Build, BuildOptions } from "./types.ts";

const USER = "a github-actions build";

export async function checkWorkflow(
  target: GitHubBuild,
  options: BuildOptions,
  isId = (value: string): boolean => /\{\{\s*correlation_id\s*\}\}/.test(value),
): Promise<void> {
  if (target.outputs.digest !== "registry-tag") {
    throw new UserError('reading the digest from an artifact is not supported; use "registry-tag"');
  }
  const github = openGitHub(await withToken(options.env, USER), options);
  const { path } = (await github.rest.actions.getWorkflow(locateWorkflow(target))).data;
  const { owner, repo } = locateWorkflow(target);
  const { data } = await github.rest.repos.getContent({ owner, repo, path, ref: target.ref });
  const yaml = Buffer.from("content" in data ? data.content : "", "base64").toString();
  const problems = inputProblems(yaml, target, isId);
  if (problems.length > 0) {
    throw new UserError(
      [`${path} in ${target.repo} does not fit the build:`, ...problems].join("\n  "),
    );
  }
}

export async function buildOnGitHub(build: Build): Promise<void> {
  const target = build.settings.github!;
  const env = await withToken(build.env, USER);
  await checkWorkflow(target, { ...build, env }, (value) => value.includes(build.id));
  const github = openGitHub(env, build);
  const { owner, repo } = locateWorkflow(target);
  const run_id = await dispatchWorkflow(github, locateWorkflow(target), {
    ...target,
    marker: target.outputs.correlation === "run-name" ? build.id : undefined,
    advice: `any could be this build's; use outputs.correlation = "run-name"`,
    note: build.note,
    signal: build.signal,
  });
  const { conclusion, html_url } = await awaitRun(github, { owner, repo, run_id }, {
    ...build,
    env,
  });
  if (conclusion !== "success") throw new UserError(`${html_url} ended in ${conclusion}`);
}

type GitHubBuild = NonNullable<BuildSettings["github"]>;

/** `isId` says whether an input's value carries the correlation id. */
function inputProblems(
  yaml: string,
  { inputs, outputs }: GitHubBuild,
  isId: (value: string) => boolean,
): string[] {
  let workflow: Json;
  try {
    workflow = parse(yaml);
  } catch (error) {
    return [`it is not YAML: ${messageOf(error).split("\n")[0]}`];
  }
  const on = fieldOf(workflow, "on");
  if (!(isObject(on) ? Object.keys(on) : [on].flat()).includes("workflow_dispatch")) {
    return ["it has no workflow_dispatch trigger"];
  }
  const declared = entriesAt(on, "workflow_dispatch.inputs");
  const names = declared.map(([name]) => name);
  const given = Object.keys(inputs);
  const isNeeded = (input: Json) =>
    at(input, "required") === true && at(input, "default") === undefined;
  const problems = [
    ...given.filter((name) => !names.includes(name))
      .map((name) => `it has no input "${name}"${didYouMean(name, names)}`),
    ...declared.filter(([name, input]) => isNeeded(input) && !given.includes(name))
      .map(([name]) => `it requires the input "${name}"`),
  ];
  const shown = [...String(fieldOf(workflow, "run-name")).matchAll(/inputs(?:\.|\[')([\w-]+)/g)];
  const findable = shown.some(([, name]) => given.includes(name) && isId(inputs[name]));
  if (outputs.correlation === "run-name" && !findable) {
    problems.push(
      "its run-name shows no input that is given {{ correlation_id }}, so the run could not be " +
        'found; add one, or set outputs.correlation = "dispatch-window"',
    );
  }
  return problems;
}
