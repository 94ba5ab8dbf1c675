// Commands run in the workspace, and are often written as if they ran in the pack.

import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Exit } from "../base/process/mod.ts";

/** The fix, if a failed command names and complains of a file that only the pack has. */
export function leftBehindHint(
  command: string,
  { code, stderr }: Exit,
  { packDir, cwd }: { packDir: string; cwd: string },
): string | undefined {
  if (code === 0) return;
  const file = command.match(/[\p{L}\p{N}_./-]{1,200}/gu)?.find((word) =>
    stderr.includes(word.replace(/^\.\//, "")) && !existsSync(resolve(cwd, word)) &&
    existsSync(resolve(packDir, word)) && statSync(resolve(packDir, word)).isFile()
  );
  return file && `${file} is in the pack but not in the workspace; add it to [workspace].inject`;
}
