import type * as z from "zod/mini";
import { UserError } from "../../../dsl/errors.ts";
import { lastLine } from "../../base/process/mod.ts";
import { clip } from "../../base/text/format.ts";

/** Only the last line counts, so a verdict that the agent quotes from an issue is not its own. */
export function verdictIn<T>(answer: string, schema: z.ZodMiniType<T>): T {
  const line = lastLine(answer, (line) => !/^\s*`{3,}\s*$/.test(line))?.trim() ?? "";
  try {
    return schema.parse(JSON.parse(line.replace(/^`|`$/g, "")));
  } catch {
    const said = line ? `its last line was ${clip(line, 300)}` : "it said nothing";
    throw new UserError(`the agent gave no verdict: ${said}`);
  }
}
