// Views that run in a browser import events.ts and state.ts directly.

export * from "./events.ts";
export * from "./layout.ts";
export * from "./log.ts";

export * from "./plan_state.ts";
export * from "./read.ts";
export * from "./state.ts";
