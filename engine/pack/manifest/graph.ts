// Finds a pack's task graph. The compiler loads only for a pack that has one.

import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { RuleError } from "../../../dsl/plan/rule_error.ts";
import type { Workflow } from "../../../dsl/plan/types.ts";
import { didYouMean } from "../../../dsl/suggest.ts";
import { laneRules } from "./rules/loop.ts";
import type { KeyPath, TomlDocument } from "./toml/document.ts";
import type { Manifest, Pack, PackOptions } from "./types.ts";

export interface Loading {
  /** The manifest's path as the user wrote it, which keeps the paths in messages short. */
  path: string;
  manifest: Manifest;
  document: TomlDocument;
  found: Found;
}

/** What compiling learns besides the graph. */
export type Found = Pick<Pack, "warnings" | "parameters" | "paramFiles">;

const SIBLING = "workflow.star";

export async function findGraph(
  pack: Loading,
  options: PackOptions,
): Promise<Workflow | undefined> {
  const { file, task = [] } = pack.manifest.workflow ?? {};
  const hasSibling = existsSync(pathInPack(pack, SIBLING));
  if (file || hasSibling && task.length === 0) return fromSource(pack, file ?? SIBLING, options);
  const [given] = Object.keys(options.params ?? {});
  if (given !== undefined) {
    throw new UserError(
      `cannot set the parameter ${JSON.stringify(given)}: ${pack.path} has no source to compile; ` +
        `name one with file = "${SIBLING}" in [workflow]`,
    );
  }
  if (task.length === 0) return undefined;
  const workflow = await fromTables(pack);
  if (hasSibling) await warnIfStale(pack, workflow);
  return workflow;
}

function pathInPack({ path }: Loading, file: string): string {
  return isAbsolute(file) ? file : join(dirname(path), file);
}

async function compile(pack: Loading, file: string, options?: PackOptions): Promise<Workflow> {
  const { compileFile } = await import("../files.ts");
  return compileFile(pathInPack(pack, file), {
    ...options,
    packDir: pack.manifest.packDir,
    deps: pack.manifest.deps,
    ...options && {
      warn: (warning) => pack.found.warnings.push(warning),
      onParams: (declared) => pack.found.parameters = declared,
      paramFiles: pack.found.paramFiles,
    },
  });
}

async function fromSource(pack: Loading, file: string, options: PackOptions): Promise<Workflow> {
  const { manifest, document } = pack;
  if (!existsSync(pathInPack(pack, file))) {
    const reason = `workflow.file names ${pathInPack(pack, file)}, which does not exist`;
    throw document.error({ path: ["workflow", "file"], reason });
  }
  const workflow = await compile(pack, file, options);
  const { type = workflow.type, result, history_record } = manifest.workflow ?? {};
  if (type !== workflow.type) {
    const reason = `workflow.type is "${type}", but ${file} declares "${workflow.type}"`;
    throw document.error({ path: ["workflow", "type"], reason });
  }
  for (const problem of laneRules(manifest, type, file)) throw document.error(problem);
  if (
    result && result !== workflow.result ||
    history_record && history_record !== workflow.historyRecord
  ) {
    pack.found.warnings.push(
      `[workflow]'s result and history_record are ignored: ${file} sets its own`,
    );
  }
  await locating(pack, () => checkSandboxes(workflow, manifest));
  return workflow;
}

async function fromTables(pack: Loading): Promise<Workflow> {
  const { checkSchemas, workflowFromTables } = await import("../../../dsl/plan/mod.ts");
  const { env: _ignored, ...tables } = pack.document.data.workflow as Record<string, unknown>;
  return locating(pack, async () => {
    const workflow = workflowFromTables(tables);
    await checkSchemas(workflow);
    checkSandboxes(workflow, pack.manifest);
    return workflow;
  });
}

async function warnIfStale(pack: Loading, tables: Workflow): Promise<void> {
  const { workflowToJson } = await import("../../../dsl/plan/write.ts");
  const difference = await compile(pack, SIBLING).then(
    (source) => workflowToJson(source) !== workflowToJson(tables) && "differs from them",
    (error) => `does not compile (${messageOf(error).split("\n")[0]})`,
  );
  if (!difference) return;
  pack.found.warnings.push(
    `the run uses the [[workflow.task]] tables, but ${SIBLING} ${difference}; update them with ` +
      `\`crucible plan compile-workflow --file ${
        pathInPack(pack, SIBLING)
      } --manifest ${pack.path}\``,
  );
}

function checkSandboxes({ tasks }: Workflow, { agent }: Manifest): void {
  const declared = Object.keys(agent.sandbox);
  for (const task of tasks) {
    if (task.kind !== "agent" || !task.sandbox || declared.includes(task.sandbox)) continue;
    const reason = `there is no [agent.sandbox.${task.sandbox}] in the manifest`;
    throw new RuleError(task.name, "sandbox", reason + didYouMean(task.sandbox, declared));
  }
}

/** Runs `check`, and points any graph rule that it breaks at the task's own lines. */
async function locating<T>(pack: Loading, check: () => T | Promise<T>): Promise<T> {
  try {
    return await check();
  } catch (error) {
    if (!(error instanceof RuleError)) throw error;
    const path = keyToBlame(error, pack.manifest);
    throw pack.document.error({ path, reason: error.message, at: "key" });
  }
}

function keyToBlame({ task, keyword, message }: RuleError, { workflow }: Manifest): KeyPath {
  if (!workflow?.task.length) return ["agent"];
  // A task without a name is reported by its position.
  const position = /task\.#(\d+)/.exec(message)?.[1];
  if (task === undefined && !position) return ["workflow", keyword];
  const index = task === undefined
    ? Number(position) - 1
    : workflow.task.findLastIndex(({ name }) => name === task);
  return ["workflow", "task", index, keyword];
}
