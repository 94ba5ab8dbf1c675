// Checks a draft. That runs its commands, so `crucible check` runs on a copy, with no credential in
// its environment, and confines them if the drafter was confined.

import { join } from "node:path";
import { stringify } from "smol-toml";
import { userMessage } from "../../../../dsl/errors.ts";
import { parseToml } from "../../../../dsl/plan/toml.ts";
import { selfCommand } from "../../../base/assets.ts";
import type { Findings } from "../../../host/agents/mod.ts";
import { CERTIFICATE_VARIABLES, filterEnv } from "../../../base/env.ts";
import { loadPack } from "../../../pack/manifest/mod.ts";
import { describeExit, Processes } from "../../../base/process/mod.ts";
import { remove } from "../../../host/workspace/files.ts";
import type { Run } from "../../../runtime/run/mod.ts";
import type { Desk } from "../desk.ts";
import { DRAFT_DIR, type Files, fileText, MANIFEST, withText, writeFiles } from "./files.ts";

const CHECK_MS = 3600_000;
const PASSED_ON = new RegExp(
  "^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LC_\\w+|(HTTPS?|NO|ALL)_PROXY|" +
    `${CERTIFICATE_VARIABLES}|DENO_DIR|VIRTUAL_ENV|(JAVA|CARGO|RUSTUP)_HOME|GO(ROOT|PATH))$`,
  "i",
);

/** Leaves the clone as it was at the start, with `files` in its draft folder. */
export async function lay({ run: { workspace } }: Desk, files: Files): Promise<string> {
  const dir = join(workspace.dir, DRAFT_DIR);
  await workspace.restore();
  remove(dir);
  writeFiles(dir, files);
  return dir;
}

export async function tryPack(desk: Desk, files: Files): Promise<Findings> {
  const { manifest, processes } = desk.run;
  const { workflow: _generated, ...tables } = parseToml(fileText(files, MANIFEST)!, MANIFEST);
  // No turn is taken, so the check needs neither the pack's real agent nor its real remote.
  const backend = manifest.agent.backend === "sandbox" ? "sandbox" : "command";
  const agent = { ...tables.agent as object, backend, agent_cmd: "true" };
  const local = stringify({ ...tables, repo: { path: desk.source.dir }, agent });
  const dir = await lay(desk, withText(files, MANIFEST, local));
  const tidy = (text: string) => processes.redact(text.replaceAll(`${dir}/`, ""));
  const refusal = await graphProblem(join(dir, MANIFEST));
  if (refusal) return { problems: [tidy(refusal)], warnings: [] };
  const { problems, warnings } = await runCheck(desk.run);
  return { problems: problems.map(tidy), warnings: warnings.map(tidy) };
}

async function graphProblem(path: string): Promise<string | undefined> {
  try {
    const { workflow } = await loadPack(path);
    const report = workflow?.tasks.find(({ kind }) => kind === "report" || kind === "call");
    return report && `a drafted pack may not have a ${report.kind} task, such as ${report.name}`;
  } catch (error) {
    return userMessage(error);
  }
}

async function runCheck({ env: all, workspace, inbox: { signal } }: Run): Promise<Findings> {
  const env = filterEnv(all, (name) => PASSED_ON.test(name));
  await using processes = new Processes({ env });
  const check = [...selfCommand(), "check", "--json", "--manifest", join(DRAFT_DIR, MANIFEST)];
  const exit = await processes.run(check, { cwd: workspace.dir, timeoutMs: CHECK_MS, signal });
  signal.throwIfAborted();
  const report = /^\{.*\}$/ms.exec(exit.stdout)?.[0];
  if (report) return JSON.parse(report);
  return { problems: [`the check did not finish: ${describeExit(exit)}`], warnings: [] };
}
