// Moves a manifest to edition 2: finds the variables that its commands read, and lists them as
// optional. It only adds lines, apart from the edition's own.

import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { messageOf, UserError } from "../../dsl/errors.ts";
import { parseToml } from "../../dsl/plan/toml.ts";
import { manifestFrom } from "./manifest/load.ts";
import { loadPack, type Pack } from "./manifest/mod.ts";
import { ALWAYS_PASSED, ENV_TABLES, type EnvTable } from "./manifest/rules/edition.ts";
import { TomlDocument } from "./manifest/toml/document.ts";
import { splitToml } from "./toml_lines.ts";
import { manifestCommands } from "./manifest/commands.ts";

const MAX_SCRIPT_BYTES = 1 << 20;
const MAX_SCRIPTS = 500;
/** A shell's `$NAME`, and the usual calls and lookups of Python, JavaScript, Go, Rust, Ruby and C. */
const READ =
  /(?:\$\{?|\benv\.|\b(?:environ|[gG]etenv|LookupEnv|ENV|env|env::var(?:_os)?)(?:\.get|\.fetch)?[([{]\s*["'])([A-Z_][A-Z0-9_]*)\b/g;
/** Set by the script before it is read, unless the value starts from the variable itself. */
const ASSIGNED =
  /(?:^|[\s;(])(?:for +([A-Z_][A-Z0-9_]*) +in\b|([A-Z_][A-Z0-9_]*)=(?!\S*\$\{?\2\b))/gm;
const SHELLS_OWN =
  /^(CRUCIBLE_\w+|BASH\w*|PWD|OLDPWD|IFS|RANDOM|SECONDS|LINENO|OPT(ARG|IND)|E?UID|PPID|NF|_)$/;

/** The text of the manifest at `path` in edition `to`. */
export async function migrated(path: string, text: string, to: number): Promise<string> {
  const pack = await loadPack(path, { standIns: true });
  const { edition = 1, variant: variants } = pack.manifest;
  if (to < edition) {
    throw new UserError(`${path} is at edition ${edition}, which cannot be lowered`);
  }
  if (to === edition) return text;

  const newline = /\r?\n/.exec(text)?.[0] ?? "\n";
  const lines = splitToml(text);
  const firstTable = lines.findIndex(({ code }) => code.startsWith("["));
  const own = lines.slice(0, firstTable).find(({ code }) => /^edition\s*=/.test(code));
  if (own) own.text = own.text.replace(/=[^#\r\n]*\d["']?/, `= ${to}`);
  let ending = "";
  for (const variant of [undefined, ...Object.keys(variants)]) {
    const chosen = variant ? await loadPack(path, { standIns: true, variant }) : pack;
    for (const table of ENV_TABLES) {
      if (variant && !Object.hasOwn(variants[variant], table)) continue;
      const names = variablesRead(packCommands(chosen, table), chosen);
      if (names.length === 0) continue;
      const entry = `env = [${names.map((name) => `"${name}?"`).join(", ")}]${newline}`;
      const key = variant ? `variant.${variant}.${table}` : table;
      const header = lines.find(({ code }) => code.replace(/[\s"']/g, "") === `[${key}]`);
      const type = table === "workflow" ? `type = "${chosen.workflow!.type}"${newline}` : "";
      if (header) header.text = header.text.replace(/(\r?\n)?$/, newline + entry);
      else ending += `${newline}[${key}]${newline}${type}${entry}`;
    }
  }
  // After a leading comment that stands by itself, such as a schema's address.
  const start = lines.slice(0, lines.findIndex(({ code }) => code)).findLastIndex((it) =>
    !it.text.trim()
  );
  const texts = lines.map((line) => line.text);
  if (!own) texts.splice(start + 1, 0, `edition = ${to}${newline}${newline}`);
  const body = texts.join("");
  const result = ending && !body.endsWith("\n") ? body + newline + ending : body + ending;
  try {
    parseToml(result, path);
    await manifestFrom(new TomlDocument(path, result), path);
  } catch (error) {
    const cause = messageOf(error).split("\n")[0];
    throw new UserError(`cannot edit ${path} (${cause}); give its tables [headers], and try again`);
  }
  return result;
}

function packCommands({ manifest, workflow }: Pack, table: EnvTable): string[] {
  if (table === "workflow") {
    return workflow?.tasks.flatMap((it) => "command" in it ? it.command : []) ?? [];
  }
  return manifestCommands(manifest).flatMap((it) => it.table.startsWith(table) ? it.command : []);
}

/** In the commands, the scripts that those name, and the scripts that those name in turn. */
function variablesRead(commands: string[], { manifest: { packDir, repo } }: Pack): string[] {
  const roots = [packDir, ...repo?.path ? [resolve(packDir, repo.path)] : []];
  const scripts = commands.map((text) => ({ text, dir: packDir }));
  const seen = new Set<string>();
  const names = new Set<string>();
  for (const { text, dir } of scripts) {
    const assigned = [...text.matchAll(ASSIGNED)].map(([, looped, set]) => looped ?? set);
    for (const [, name] of text.matchAll(READ)) if (!assigned.includes(name)) names.add(name);
    const words = new Set(text.match(/[\p{L}\p{N}_./-]{1,200}/gu));
    for (
      const file of [...words].flatMap((word) =>
        [dir, ...roots].map((it) => resolve(it, `./${word}`))
      )
    ) {
      if (seen.has(file) || scripts.length > MAX_SCRIPTS) continue;
      seen.add(file);
      const script = readScript(file);
      if (script) scripts.push({ text: script, dir: dirname(file) });
    }
  }
  return [...names].filter((name) => !ALWAYS_PASSED.includes(name) && !SHELLS_OWN.test(name))
    .sort();
}

function readScript(file: string): string | undefined {
  try {
    const info = statSync(file, { throwIfNoEntry: false });
    const text = info?.isFile() && info.size <= MAX_SCRIPT_BYTES ? Deno.readTextFileSync(file) : "";
    return text.includes("\0") ? undefined : text;
  } catch {
    // Most words are not paths at all.
  }
}
