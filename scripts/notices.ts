// The licences that a build carries: Crucible's own, and those of the packages bundled into it.

import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import config from "../deno.json" with { type: "json" };

const root = resolve(import.meta.dirname!, "..");

export const NOTICES_FILE = "THIRD_PARTY_NOTICES.txt";

/** Every other import of deno.json counts as shipped, so a new one cannot be forgotten. */
const TEST_ONLY = [
  "@seriousme/openapi-schema-validator",
  "fast-check",
  "oidc-provider",
  "playwright-core",
];

/** Only a part of each is bundled, which needs only these of its dependencies. */
const PARTLY: Record<string, string[]> = {
  "@earendil-works/pi-ai": [
    "@anthropic-ai/sdk",
    "openai",
    "partial-json",
  ],
  // The rest are optional peers.
  openai: [],
};

/** Programs inside a package's WebAssembly whose licence the package does not carry. */
const COMPILED_IN: Record<string, string> = { "@electric-sql/pglite": "PostgreSQL" };

const LICENCE_FILE = /^((un)?licen[cs]e|copying|notice)/i;
const RULE = "=".repeat(80);
const INTRODUCTION = `Third-party software in Crucible

This build holds all or part of each package below, unmodified but for bundling. Its source is in
the npm package of that name and version, or at the address given. A compiled binary also holds the
Deno runtime (MIT, https://github.com/denoland/deno).`;

interface Package {
  name: string;
  version: string;
  dependencies: string[];
  localPath: string;
}

export async function writeNotices(out: string): Promise<void> {
  const notices = (await shippedPackages()).map(noticeOf);
  const text = [INTRODUCTION, ...new Set(notices)].join(`\n\n${RULE}\n`);
  Deno.writeTextFileSync(join(out, NOTICES_FILE), `${text}\n`);
  copyFileSync(join(root, "LICENSE"), join(out, "LICENSE"));
}

/** With all that they depend on: some packages come with their dependencies already bundled. */
async function shippedPackages(): Promise<Package[]> {
  const { success, stdout } = await new Deno.Command(Deno.execPath(), {
    args: ["info", "--quiet", "--json", "main.ts"],
    cwd: root,
    stderr: "inherit",
  }).output();
  if (!success) throw new Error("`deno info` could not list the packages");
  const locked: Record<string, Package> = JSON.parse(new TextDecoder().decode(stdout)).npmPackages;
  const imported = Object.entries(config.imports)
    .filter(([name]) => !TEST_ONLY.includes(name)).map(([, specifier]) => specifier);
  const ids = new Set(
    Object.keys(locked).filter((id) =>
      imported.includes(`npm:${locked[id].name}@${locked[id].version}`)
    ),
  );
  for (const id of ids) {
    const { name, dependencies } = locked[id];
    dependencies.filter((dependency) => PARTLY[name]?.includes(locked[dependency].name) ?? true)
      .forEach((dependency) => ids.add(dependency));
  }
  return [...ids].sort().map((id) => locked[id]);
}

function noticeOf({ name, version, localPath }: Package): string {
  const { license, repository } = JSON.parse(readText(localPath, "package.json"));
  const files = readdirSync(localPath).filter((file) => LICENCE_FILE.test(file)).sort();
  const texts = files.map((file) => readText(localPath, file));
  if (texts.length === 0) texts.push(standardText(license, name));
  if (name in COMPILED_IN) texts.push(standardText(COMPILED_IN[name], name));
  const heading = [`${name} ${version}${license ? ` (${license})` : ""}`];
  if (repository) heading.push(repository.url ?? repository);
  return [heading.join("\n"), ...texts].join("\n\n");
}

function standardText(licence: string, name: string): string {
  try {
    return readText(root, "scripts", "licences", `${licence}.txt`);
  } catch (cause) {
    throw new Error(`${name} has no licence file; add scripts/licences/${licence}.txt`, { cause });
  }
}

function readText(...path: string[]): string {
  return readFileSync(join(...path), "utf8").replaceAll("\r\n", "\n").replace(/^\n+/, "").trimEnd();
}
