// The workflow language: Starlark with Crucible's constructors and parameters.

export { compileWorkflow, paramsSchema } from "./compile.ts";
export type { CompileOptions, WorkflowSource } from "./compile.ts";
export { dslReference } from "./reference.ts";
export type { DslReference } from "./reference.ts";
