// From an issue to a pack that a person can approve.

export { earlierScope } from "./propose/out.ts";
export { rankGrounded, rankText } from "./rank.ts";
export { scope } from "./scope.ts";
export type * from "./types.ts";
