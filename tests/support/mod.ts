export * from "./cli.ts";
export * from "./files.ts";
export * from "./git.ts";
export * from "./wait.ts";
