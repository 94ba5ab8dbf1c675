// Packs what install.sh installs: dist/ as the portable archive, an archive for each compiled
// binary, the installer itself, and their checksums.

import { createHash } from "node:crypto";
import { copyFileSync, existsSync, globSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { create } from "tar";
import { shellQuote } from "../engine/base/text/format.ts";
import { VERSION } from "../engine/base/version.ts";
import { NOTICES_FILE } from "./notices.ts";

const root = resolve(import.meta.dirname!, "..");
const { values: flags } = parseArgs({
  args: Deno.args,
  options: {
    "dist": { type: "string", default: join(root, "dist") },
    "bin": { type: "string", default: join(root, "build", "bin") },
    "out": { type: "string", default: join(root, "build", "release") },
    // Where the folder v<version> with these files will be. It becomes the installer's default.
    "base-url": { type: "string" },
  },
});

if (!existsSync(join(flags.dist, "main.js"))) {
  console.error(`${flags.dist} holds no build; run \`deno task build\` first`);
  Deno.exit(1);
}
Deno.mkdirSync(flags.out, { recursive: true });

async function archive(target: string, cwd: string): Promise<string> {
  const file = join(flags.out, `crucible-${target}.tar.gz`);
  await create({ file, cwd, gzip: true, portable: true, noMtime: true }, readdirSync(cwd).sort());
  return file;
}

function installer(baseUrl?: string): string {
  const file = join(flags.out, "install.sh");
  const script = Deno.readTextFileSync(join(root, "install.sh"));
  const stamped = baseUrl && script
    .replace("DEFAULT_BASE_URL=''", () => `DEFAULT_BASE_URL=${shellQuote(baseUrl)}`)
    .replace("DEFAULT_VERSION=''", `DEFAULT_VERSION=${VERSION}`);
  Deno.writeTextFileSync(file, stamped || script, { mode: 0o755 });
  return file;
}

const targets = globSync("*/crucible", { cwd: flags.bin }).map((path) => dirname(path)).sort();
for (const target of targets) {
  for (const name of ["LICENSE", NOTICES_FILE]) {
    copyFileSync(join(flags.dist, name), join(flags.bin, target, name));
  }
}
const files = await Promise.all([
  archive("portable", flags.dist),
  ...targets.map((target) => archive(target, join(flags.bin, target))),
  installer(flags["base-url"]),
]);
const sums = files.map((file) =>
  `${createHash("sha256").update(readFileSync(file)).digest("hex")}  ${basename(file)}\n`
);
Deno.writeTextFileSync(join(flags.out, "SHA256SUMS"), sums.join(""));
console.log(`Packed ${files.map((file) => basename(file)).join(", ")} in ${flags.out}`);
