// Finding out whether a pack and its result can be trusted, without an agent turn.

export { checkPack } from "./check.ts";
export { verifyRun } from "./verify.ts";
