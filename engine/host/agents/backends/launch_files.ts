import { join } from "node:path";
import { withFolder } from "../../../base/folders.ts";
import type { Launch } from "../harnesses/types.ts";

export function writeLaunchFiles(
  dir: string,
  { files = {}, links = {} }: Pick<Launch, "files" | "links">,
): void {
  for (const [name, text] of Object.entries(files)) {
    Deno.writeTextFileSync(withFolder(join(dir, name)), text, { mode: 0o600 });
  }
  for (const [name, target] of Object.entries(links)) {
    Deno.symlinkSync(target, withFolder(join(dir, name)));
  }
}
