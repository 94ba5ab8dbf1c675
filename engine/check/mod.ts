// Finding out whether a pack and its result can be trusted, without an agent turn.

export { type CheckOptions, checkPack } from "./check.ts";
export type { CheckReport, Finding } from "./report.ts";
export { type Verification, type VerifyOptions, verifyRun } from "./verify.ts";
