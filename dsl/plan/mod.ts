// Plans: their types, the graph rules, and the JSON and TOML forms. This face loads the TOML
// library, so code that must start without it imports the single files.

export * from "./types.ts";
export { loopWorkflow } from "./default_loop.ts";
export { markExternal } from "./external.ts";
export { dependencyOrder, truncation } from "./graph.ts";
export { isAligned, isGate, labelsOf } from "./queries.ts";
export { parsePlan, workflowFromTables } from "./read.ts";
export { RuleError } from "./rule_error.ts";
export { checkSchemas, compileSchema } from "./schema.ts";
export { workflowToToml } from "./toml.ts";
export { validateWorkflow } from "./validate.ts";
export { taskToWire, workflowIdentity, workflowToJson } from "./write.ts";
