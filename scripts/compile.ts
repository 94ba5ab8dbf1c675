// `deno task compile [TARGET...]`: compiles dist/ to build/bin/TARGET/crucible, by default for this
// machine. Deno downloads each target's runtime.

import { cpSync } from "node:fs";
import { join, resolve } from "node:path";
import { revealLazyImports } from "./lazy_imports.ts";

const root = resolve(import.meta.dirname!, "..");

// Inside the project, Deno would embed stray node_modules and leave the ignored dist/ out.
const copy = Deno.makeTempDirSync({ prefix: "crucible-compile-" });
try {
  cpSync(join(root, "dist"), join(copy, "dist"), { recursive: true });
  revealLazyImports(join(copy, "dist"));
  for (const target of Deno.args.length > 0 ? Deno.args : [Deno.build.target]) {
    const output = join(root, "build", "bin", target, "crucible");
    const flags = ["--allow-all", "--no-config", "--no-check", "--include", "dist"];
    const { success } = await new Deno.Command(Deno.execPath(), {
      args: ["compile", ...flags, "--target", target, "--output", output, "dist/main.js"],
      cwd: copy,
    }).spawn().status;
    if (!success) Deno.exitCode = 1;
  }
} finally {
  Deno.removeSync(copy, { recursive: true });
}
