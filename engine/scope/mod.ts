// From an issue to a pack that a person can approve.

export { packDigest } from "./digest.ts";
export { rankGrounded, type RankOptions, rankText } from "./rank.ts";
export { scope } from "./scope.ts";
export type * from "./types.ts";
