/**
 * Compiles workflows, with no access to processes, files or the network.
 *
 *     const workflow = await compileWorkflow({ file: "workflow.star", text }, { params });
 *     console.log(workflowToJson(workflow));
 *
 * @module
 */
export { SourceError, UserError } from "./errors.ts";
export type { Location } from "./errors.ts";
export type { Json, JsonObject } from "./json.ts";
export * from "./plan/mod.ts";
export * from "./workflow/mod.ts";
