import * as z from "zod/mini";
import { SourceError, UserError } from "../../../dsl/errors.ts";
import { parseTomlWith } from "../../../engine/pack/manifest/toml/parse_with.ts";

const CONFIG = z.strictObject({ url: z.optional(z.string()), api_token: z.optional(z.string()) });

export function parseConfig(path: string, text: string): z.output<typeof CONFIG> {
  try {
    return parseTomlWith(CONFIG, path, text.replace(/^\uFEFF/, ""));
  } catch (error) {
    // Without the excerpt, which may show the token.
    throw error instanceof SourceError ? new UserError(error.message.split("\n")[0]) : error;
  }
}
