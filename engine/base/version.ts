import config from "../../deno.json" with { type: "json" };

export const VERSION: string = config.version;

/** Changes when a controller and an engine of different versions could no longer work together. */
export const CONTRACT_VERSION = "1.0.0";
