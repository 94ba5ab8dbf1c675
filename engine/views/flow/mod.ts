// The flow model. Pure, and runs in a browser too; the writers beside it are imported by file.

export { buildGraph, plannedTasks } from "./graph.ts";
export { buildFlow } from "./model.ts";
export { Transcripts } from "./transcripts.ts";
export type * from "./types.ts";
