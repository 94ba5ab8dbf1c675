// Makes the web UI's files from a checkout: for a build, or for a controller run from source.

import { globSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Processes } from "../../../engine/base/process/mod.ts";

/** Writes `main.js`, its chunks and `styles.css`, which is every stylesheet under ui/. */
export async function bundleUi(out: string): Promise<void> {
  const root = resolve(import.meta.dirname!, "../../..");
  const flags = ["--quiet", "--platform", "browser", "--minify", "--code-splitting"];
  const { code, stderr } = await new Processes({ env: Deno.env.toObject() })
    .capture([Deno.execPath(), "bundle", ...flags, "--outdir", out, "ui/main.tsx"], { cwd: root });
  if (code !== 0) throw new Error(`the UI does not build:\n${new TextDecoder().decode(stderr)}`);
  // Later sheets win, so they go from the general to the particular.
  const sheets = ["engine/views/components/*.css", "ui/styles/*.css", "ui/pages/**/*.css"]
    .flatMap((pattern) => globSync(pattern, { cwd: root }).sort());
  const styles = sheets.map((sheet) => readFileSync(join(root, sheet), "utf8"));
  writeFileSync(join(out, "styles.css"), styles.join("\n"));
}
