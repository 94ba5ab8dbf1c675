/**
 * Compiles workflows, with no access to processes, files or the network. To compile a file that
 * lies in a pack, use the engine's `compileFile`.
 *
 *     const workflow = await compileWorkflow(text, { files: { "prompt.md": "Fix it." } });
 *     console.log(workflowToJson(workflow));
 *
 * @module
 */
import { UserError } from "./errors.ts";
import { own } from "./json.ts";
import type { Workflow } from "./plan/types.ts";
import { didYouMean } from "./suggest.ts";
import * as compiler from "./workflow/compile.ts";

export { SourceError, UserError } from "./errors.ts";
export { parsePlan, workflowFromTables, workflowToJson, workflowToToml } from "./plan/mod.ts";
export { loopWorkflow, markExternal } from "./plan/mod.ts";
export { dslReference } from "./workflow/reference.ts";
export { paramsSchema } from "./workflow/compile.ts";

export type { Location } from "./errors.ts";
export type { Json, JsonObject } from "./json.ts";
export type * from "./plan/types.ts";
export type { DslReference } from "./workflow/reference.ts";
export type { WorkflowSource } from "./workflow/compile.ts";

export interface CompileOptions extends compiler.CompileOptions {
  /** The text of the pack's files by path, for `load`, prompts and schemas. Or give `readFile`. */
  files?: Record<string, string>;
  /** Compiling is bounded and never waits, so this is looked at only before it starts. */
  signal?: AbortSignal;
}

/** Evaluates Starlark text and checks the graph that it declares. Mistakes throw a SourceError. */
export async function compileWorkflow(
  source: string | compiler.WorkflowSource,
  { files, signal, ...options }: CompileOptions = {},
): Promise<Workflow> {
  signal?.throwIfAborted();
  const named = typeof source === "string" ? { file: "workflow.star", text: source } : source;
  return await compiler.compileWorkflow(named, {
    readFile: files && memoryReader(files),
    ...options,
  });
}

function memoryReader(files: Record<string, string>): (path: string) => Uint8Array {
  return (path) => {
    const text = own(files, path);
    if (text !== undefined) return new TextEncoder().encode(text);
    const hint = didYouMean(path, Object.keys(files));
    throw new UserError(`cannot read ${JSON.stringify(path)}: it is not among the files${hint}`);
  };
}
