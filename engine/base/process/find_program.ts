import { statSync } from "node:fs";
import { resolve } from "node:path";

/** Where a shell with this PATH would find `program`. */
export function findProgram(program: string, path = ""): string | undefined {
  const folders = program.includes("/") ? [""] : path.split(":").filter(Boolean);
  return folders.map((folder) => resolve(folder, program)).find((file) => {
    try {
      const stats = statSync(file);
      return stats.isFile() && (stats.mode & 0o111) !== 0;
    } catch {
      return false;
    }
  });
}
