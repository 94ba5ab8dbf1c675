// Checks a draft. That runs its commands, so `crucible check` runs as a script's turn would: on a
// copy, with no credential in its environment, and under bubblewrap if the drafter was.

import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { stringify } from "smol-toml";
import { UserError } from "../../../../dsl/errors.ts";
import { parseToml } from "../../../../dsl/plan/toml.ts";
import { type Findings, openAgent } from "../../../host/agents/mod.ts";
import { BUNDLED } from "../../../base/assets.ts";
import { CERTIFICATE_VARIABLES } from "../../../base/certificates.ts";
import { type Env, filterEnv } from "../../../base/env.ts";
import { loadPack, type Manifest } from "../../../pack/manifest/mod.ts";
import { Processes } from "../../../base/process/mod.ts";
import { selfCommand } from "../../../base/self.ts";
import { shellQuote } from "../../../base/text/format.ts";
import { remove } from "../../../host/workspace/files.ts";
import type { Desk } from "../desk.ts";
import type { TurnOptions } from "../types.ts";
import { DRAFT_DIR, type Files, MANIFEST, textOf, withText, writeFiles } from "./files.ts";

const PASSED_ON = new RegExp(
  "^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LC_\\w+|(HTTPS?|NO|ALL)_PROXY|" +
    `${CERTIFICATE_VARIABLES}|DENO_DIR|VIRTUAL_ENV|(JAVA|CARGO|RUSTUP)_HOME|GO(ROOT|PATH))$`,
  "i",
);

/** Leaves the clone as it was at the start, with `files` in its draft folder. */
export async function lay({ workspace }: Desk, files: Files): Promise<string> {
  const dir = join(workspace.dir, DRAFT_DIR);
  await workspace.restore();
  remove(dir);
  writeFiles(dir, files);
  return dir;
}

export async function tryPack(desk: Desk, files: Files, options: TurnOptions): Promise<Findings> {
  const { workflow: _generated, ...tables } = parseToml(textOf(files, MANIFEST)!, MANIFEST);
  // No turn is taken, so the check needs neither the pack's real agent nor its real remote.
  const agent = { ...tables.agent as object, backend: "command", agent_cmd: "true" };
  const local = stringify({ ...tables, repo: { path: desk.source }, agent });
  const dir = await lay(desk, withText(files, MANIFEST, local));
  const tidy = (text: string) => desk.redact(text.replaceAll(`${dir}/`, ""));
  const refusal = await graphProblem(join(dir, MANIFEST));
  if (refusal) return { problems: [tidy(refusal)], warnings: [] };
  const { problems, warnings } = await runCheck(desk, options);
  return { problems: problems.map(tidy), warnings: warnings.map(tidy) };
}

async function graphProblem(path: string): Promise<string | undefined> {
  try {
    const { workflow } = await loadPack(path);
    const report = workflow?.tasks.find(({ kind }) => kind === "report");
    return report && `a drafted pack may not have a report task, such as ${report.name}`;
  } catch (error) {
    if (error instanceof UserError) return error.message;
    throw error;
  }
}

async function runCheck(desk: Desk, { env: all, signal }: TurnOptions): Promise<Findings> {
  const env = filterEnv(all, (name) => PASSED_ON.test(name));
  const processes = new Processes({ env });
  const settings = { stateDir: desk.stateDir, processes, env, inference: {}, record() {} };
  const checker = openAgent(checkerManifest(desk, env), settings);
  const lines: string[] = [];
  const turn = await checker.turn({
    task: "",
    prompt: "",
    tree: desk.workspace,
    signal,
    onLine: (line) => lines.push(line),
    onEvent() {},
    onSpend() {},
  }).finally(() => Promise.all([checker.close(), processes.endLeftovers()]));
  signal.throwIfAborted();
  // Its stderr is mixed in.
  const report = /^\{.*\}$/ms.exec(lines.join("\n"))?.[0];
  if (!report) return { problems: [`the check did not finish: ${turn.note}`], warnings: [] };
  return JSON.parse(report);
}

function checkerManifest({ manifest, source }: Desk, env: Env): Manifest {
  // bubblewrap will not mount over a link, such as an install's `current`.
  const self = selfCommand().map((word) => isAbsolute(word) ? Deno.realPathSync(word) : word);
  const check = [...self, "check", "--json", "--manifest", join(DRAFT_DIR, MANIFEST)];
  const [program, ...entries] = self.filter((word) => isAbsolute(word));
  const modules = BUNDLED ? [] : [env.DENO_DIR ?? join(env.HOME ?? "/", ".cache/deno")];
  const read_only = [source, program, ...entries.map((entry) => dirname(entry)), ...modules];
  return {
    ...manifest,
    agent: {
      ...manifest.agent,
      backend: manifest.agent.backend === "sandbox" ? "sandbox" : "command",
      agent_cmd: check.map(shellQuote).join(" "),
      env: BUNDLED ? {} : { DENO_DIR: modules[0] },
      bubblewrap: { ...manifest.agent.bubblewrap, read_only: read_only.filter(existsSync) },
    },
  };
}
