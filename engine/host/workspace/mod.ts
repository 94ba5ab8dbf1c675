// The Git workspace: setup, injects, checkpoints, isolated trees and bringing a result home.

export { git } from "../../base/git.ts";
export { type History, readResult } from "./result/result.ts";
export { expandInjects } from "./setup/injects.ts";
export { openWorkspace } from "./setup/open.ts";
export { isSideDir } from "./tree/side.ts";
export type * from "./types.ts";
