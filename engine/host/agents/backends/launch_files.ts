import { dirname, join } from "node:path";
import type { Launch } from "../harnesses/types.ts";

export function writeLaunchFiles(
  dir: string,
  { files = {}, links = {} }: Pick<Launch, "files" | "links">,
): void {
  const prepared = (name: string) => {
    Deno.mkdirSync(dirname(join(dir, name)), { recursive: true });
    return join(dir, name);
  };
  for (const [name, text] of Object.entries(files)) {
    Deno.writeTextFileSync(prepared(name), text, { mode: 0o600 });
  }
  for (const [name, target] of Object.entries(links)) Deno.symlinkSync(target, prepared(name));
}
