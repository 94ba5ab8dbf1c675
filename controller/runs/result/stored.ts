// What a run kept, as it sent it, and the forms in which it can be taken.

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { tryParseJson } from "../../../dsl/json.ts";
import { git } from "../../../engine/base/git.ts";
import { Processes } from "../../../engine/base/process/mod.ts";
import { openPacked, PACK_FILE } from "../../../engine/host/workspace/result/packed.ts";
import {
  EVIDENCE,
  RESULT_INDEX,
  type ResultIndex,
} from "../../../engine/runtime/evidence/protocol.ts";
import type { Context, Controller } from "../../base/context.ts";
import { runDetail } from "../summary.ts";
import type { Run } from "../types.ts";
import { EvidenceFile } from "../evidence/files.ts";
import { hasUpload, holderOfBase } from "../evidence/uploads.ts";
import { githubCloneUrl, githubToken } from "../../../engine/base/github_token.ts";
import { ApiError } from "../../base/errors.ts";
import { basicEnvironment } from "../../base/child_environment.ts";
import { scratchFolder } from "../../catalog/packs/inspect.ts";

export const RESULT_FORMS = ["patch", "bundle", "tree"] as const;
export type ResultForm = typeof RESULT_FORMS[number];

export interface RunResult extends Omit<ResultIndex, "kept"> {
  /** Those that it can be had in. None if no commit of the run changes a file. */
  forms: ResultForm[];
  /** The run's pull requests, and where one would go. */
  pull_requests: string[];
  pr_repo?: string;
}

export interface OfferedResult extends RunResult {
  /** The caller can open a pull request in `pr_repo` without naming a secret. */
  controller_token: boolean;
}

export type Range = NonNullable<ResultIndex["range"]>;

const GIT_MS = 5 * 60_000;
const MAX_INDEX_BYTES = 1 << 20;
const commit = z.string().regex(/^[\da-f]{40,64}$/);
/** A task can write its run's folder. */
const index = z.object({
  unstored: z.string().optional(),
  range: z.object({ base: commit, head: commit, commits: z.int(), files: z.int() }).optional(),
  doubt: z.string().optional(),
  warnings: z.array(z.string()),
  repo: z.object({ url: z.string().optional(), ref: z.string().optional() }).optional(),
});

export async function runResult({ db, config }: Controller, id: string): Promise<RunResult> {
  const { options, pr_links, standing, ended_at } = await runDetail(db, id);
  const file = new EvidenceFile(db, id, `${EVIDENCE["run-result"].path}/${RESULT_INDEX}`);
  const text = (await file.read(0, MAX_INDEX_BYTES)).toString();
  const lost = ended_at && standing?.keeps ? "the run ended before it had sent it" : undefined;
  const found: Omit<ResultIndex, "kept"> = index.safeParse(tryParseJson(text)).data ??
    { unstored: text ? "what the run sent of it is damaged" : lost, warnings: [] };
  const hasBase = await hasUpload(db, id, "run-base");
  const forms = found.range?.commits ? RESULT_FORMS.filter((it) => it !== "tree" || hasBase) : [];
  const url = found.repo?.url?.replace(/(\.git)?\/*$/, "");
  const slug = url?.split(/[:/]/).slice(-2).join("/");
  const isOnGitHub = slug && url?.includes(new URL(githubCloneUrl(config.env, slug)).host);
  const pr_repo = options.prRepo ?? (isOnGitHub ? slug : undefined);
  return { ...found, forms, pull_requests: pr_links.map(({ url }) => url), pr_repo };
}

/** The controller's own token goes only where an administrator has said. */
export async function lendsToken(
  { config, access, caller }: Context,
  { options }: Run,
  repo?: string,
): Promise<boolean> {
  if (!githubToken(config.env, "publish")) return false;
  if (repo !== undefined && repo === options.prRepo) return true;
  return (await access.decide(caller, "platform:update", { type: "platform" })).allowed;
}

/** Throws, with the reason, unless the result can be had in that form. */
export function requireForm({ range, forms, unstored }: RunResult, form: ResultForm): Range {
  if (forms.includes(form)) return range!;
  if (unstored) throw new ApiError(409, `the run's result was not stored: ${unstored}`);
  if (forms.length === 0) throw new ApiError(404, "the run has kept no commit that changes a file");
  const why = "they are over 255 MiB, or the run had no time to send them";
  throw new ApiError(
    409,
    `the files that the run started from were not stored (${why}); take the patch`,
  );
}

/** A Git folder with the result's commits, in `dir`. With `whole`, it has every file too. */
export async function checkOut(
  { db, config }: Controller,
  id: string,
  { dir, range, whole }: { dir: string; range: Range; whole?: boolean },
): Promise<string> {
  const read = (runId: string, kind: "run-result" | "run-base") =>
    new EvidenceFile(db, runId, `${EVIDENCE[kind].path}/${PACK_FILE}`).bytes();
  const packs = [await read(id, "run-result")];
  const holder = whole && await holderOfBase(db, id);
  if (holder) packs.push(await read(holder, "run-base"));
  const processes = new Processes({ env: basicEnvironment(config.env) });
  return (await openPacked(dir, range, packs, processes)).gitDir;
}

export async function exportResult(
  controller: Controller,
  id: string,
  form: ResultForm,
): Promise<ReadableStream<Uint8Array>> {
  const result = await runResult(controller, id);
  const range = requireForm(result, form);
  const { base, head } = range;
  await using scratch = scratchFolder(controller);
  const dir = scratch.path;
  const gitDir = await checkOut(controller, id, { dir, range, whole: form !== "patch" });
  const output = join(dir, "output");
  // Where the history starts with the run, the bundle has all of it, and can be cloned.
  const isWhole = result.forms.includes("tree") && !existsSync(join(gitDir, "shallow"));
  const commands = {
    patch: ["diff", "--binary", `--output=${output}`, base, head],
    bundle: ["bundle", "create", "-q", output, "HEAD", "result", ...isWhole ? [] : [`^${base}`]],
    tree: ["archive", "--format=tar.gz", `--output=${output}`, head],
  };
  const { config: { env: { PATH } }, signal } = controller;
  const processes = new Processes({ env: { PATH, GIT_CONFIG_NOSYSTEM: "1" } });
  await git(["--git-dir", gitDir, ...commands[form]], {
    cwd: dir,
    processes,
    timeoutMs: GIT_MS,
    signal,
  });
  // An open file outlasts its folder.
  return (await Deno.open(output)).readable;
}
