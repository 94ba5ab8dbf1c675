export { loadManifest } from "./load.ts";
export { loadPack } from "./pack.ts";
export { OUTPUT_KINDS, type OutputKind } from "./schema/access.ts";
export { BACKENDS } from "./schema/agent.ts";
export { parseTomlWith } from "./toml/parse_with.ts";
export type * from "./types.ts";
