// The part of a user's Git setup that decides what a checkout gives and what `git add` stores. It is
// read into plain data, which is then installed in each Git folder that the engine makes.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { git } from "../../../base/git.ts";
import type { Processes } from "../../../base/process/mod.ts";
import { remove, replaceFile } from "../files.ts";
import { ignoreLines, type Repository } from "./repository.ts";

type Config = [key: string, value: string][];

/** What a repository's own Git folder says. */
export interface LocalSettings {
  config: Config;
  exclude: string[];
  attributes?: string;
  sparse?: string;
  /** What other programs keep in that folder for their filters, such as keys: paths by name. */
  extras?: Record<string, string>;
}

export interface GitSettings {
  /** From the system's and the user's files. */
  config: Config;
  exclude: string[];
  attributes?: string;
  local: LocalSettings;
  /** The one folder of Git LFS data that all trees share. */
  lfs?: string;
}

const CONTENT_KEY =
  /^(filter|lfs)\.|^core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|checkroundtripencoding|excludesfile|attributesfile|sparsecheckoutcone)$/;
/** A filter's command may well mention these words, which name no section of its own. */
const GITS_SECTION =
  /^(core|include|extensions|index|diff|log|add|apply|clean|format|hook|http|user)$/;
const GITS_ENTRY =
  /^([A-Z_]+|branches|commondir|config.*|crucible|description|gitdir|hooks|index|info|lfs|logs|modules|objects|packed-refs|refs|reftable|shallow|sharedindex.*|worktrees|.*\.lock)$/;

/** Settings under which files are stored as they are. */
export function plainSettings(exclude: string[] = []): GitSettings {
  return { config: [], exclude: [], local: { config: [], exclude } };
}

/** The settings of the repository at `top`. Give `local` if a task could write to its Git folder. */
export async function readSettings(
  top: string,
  repository: Repository,
  { processes, local }: { processes: Processes; local?: LocalSettings },
): Promise<GitSettings> {
  const listed = await git(["config", "--list", "--show-scope", "-z"], { cwd: top, processes });
  const [outer, inner]: Config[] = [[], []];
  for (
    const [, scope, key, value = "true"] of listed.matchAll(/(\w+)\0([^\n\0]+)(?:\n([^\0]*))?\0/g)
  ) {
    (/local|worktree|command/.test(scope) ? inner : outer).push([key, value]);
  }
  const filters = [...outer, ...local?.config ?? inner]
    .filter(([key]) => key.startsWith("filter.") && !key.startsWith("filter.lfs."));
  const words = new Set(filters.flat().join(" ").toLowerCase().split(/[^\w-]+/));
  // A filter such as transcrypt reads a section that bears its name.
  const counts = ([key]: Config[0]) => {
    const [section] = key.split(".");
    return CONTENT_KEY.test(key) || words.has(section) && !GITS_SECTION.test(section);
  };
  const { commonDir, gitDir } = repository;
  const sparse = isTrue(lastValue([...outer, ...inner], "core.sparsecheckout"));
  local ??= {
    config: [...inner.filter(counts), ...promisors(inner)],
    exclude: repository.excludeLines(),
    attributes: readUsersFile(join(commonDir, "info/attributes")),
    sparse: sparse ? readUsersFile(join(gitDir, "info/sparse-checkout")) : undefined,
    extras: filters.length > 0 ? findExtras(repository) : undefined,
  };
  const config = outer.filter(counts);
  const { HOME = "/nonexistent", XDG_CONFIG_HOME } = processes.env;
  const pathAt = (key: string) =>
    lastValue([...config, ...local.config], key)?.replace(/^~(?=\/)/, () => HOME);
  const usersFile = (key: string, name: string) =>
    readUsersFile(
      resolve(top, pathAt(key) ?? join(XDG_CONFIG_HOME || join(HOME, ".config"), "git", name)),
    );
  return {
    config,
    exclude: ignoreLines(usersFile("core.excludesfile", "ignore")),
    attributes: usersFile("core.attributesfile", "attributes"),
    local,
    lfs: resolve(commonDir, pathAt("lfs.storage") || "lfs"),
  };
}

export function hasFilter({ config, local }: GitSettings, name: string): boolean {
  return [...config, ...local.config].some(([key]) => key.startsWith(`filter.${name}.`));
}

/** Whether this is a partial clone, which fetches objects when it needs them. */
export function isPartial({ local }: GitSettings): boolean {
  return local.config.some(([key]) => key.endsWith(".promisor"));
}

/** Weakest first, as a later pattern wins. */
export function ignorePatterns({ exclude, local }: GitSettings): string[] {
  return [...exclude, ...local.exclude];
}

/** Writes the files of `settings` into a new Git folder, and returns the text for its `config`. */
export function installSettings(settings: GitSettings, gitDir: string, on: Repository): string {
  const { attributes, local, lfs } = settings;
  const files = {
    "info/exclude": `${ignorePatterns(settings).join("\n")}\n`,
    "info/attributes": local.attributes,
    "info/user-attributes": attributes,
  };
  for (const [name, text] of Object.entries(files)) if (text) replaceFile(join(gitDir, name), text);
  for (const [name, path] of Object.entries(local.extras ?? {})) {
    remove(join(gitDir, name));
    Deno.symlinkSync(path, join(gitDir, name));
  }
  const config: Config = [
    ["core.autocrlf", "false"],
    ["core.precomposeunicode", "true"],
    ...settings.config,
    ...local.config,
    ["core.excludesfile", "/dev/null"],
    ["core.attributesfile", attributes ? join(gitDir, "info/user-attributes") : "/dev/null"],
  ];
  // As `git init` finds out whether the file system tells capitals apart.
  if (existsSync(join(on.commonDir, "CoNfIg"))) config.push(["core.ignorecase", "true"]);
  if (lfs) config.push(["lfs.storage", lfs]);
  return config.map(configEntry).join("");
}

/** Makes Git behave, for the tasks in a new repository, as it does for the user. */
export function applySettings(settings: GitSettings, repository: Repository): void {
  const { gitDir } = repository;
  let config = installSettings(settings, gitDir, repository);
  if (settings.local.sparse !== undefined) {
    replaceFile(join(gitDir, "info/sparse-checkout"), settings.local.sparse);
    config += configEntry(["core.sparsecheckout", "true"]);
  }
  Deno.writeTextFileSync(join(gitDir, "config"), config, { append: true });
}

function configEntry([key, value]: Config[0]): string {
  const quote = (text: string) => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const [, section, middle, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(key)!;
  return `[${section}${middle === undefined ? "" : ` ${quote(middle)}`}]\n\t${name} = ${
    quote(value)
  }\n`;
}

/** The remotes from which a partial clone fills its gaps, under names that a clone of it lacks. */
function promisors(config: Config): Config {
  const names = config.flatMap(([key, value]) =>
    key === "extensions.partialclone"
      ? value
      : isTrue(value) && /^remote\.(.+)\.promisor$/.exec(key)?.[1] || []
  );
  return [...new Set(names)].flatMap((name): Config => [
    [`remote.promisor-${name}.url`, lastValue(config, `remote.${name}.url`) ?? name],
    [`remote.promisor-${name}.promisor`, "true"],
    [`remote.promisor-${name}.partialclonefilter`, "blob:none"],
  ]);
}

function findExtras({ commonDir, gitDir }: Repository): Record<string, string> {
  return Object.fromEntries(
    [commonDir, gitDir].flatMap((dir) =>
      readdirSync(dir).filter((name) => !GITS_ENTRY.test(name)).map((
        name,
      ) => [name, join(dir, name)])
    ),
  );
}

function lastValue(config: Config, key: string): string | undefined {
  return config.findLast(([name]) => name === key)?.[1];
}

function isTrue(value = ""): boolean {
  return /^(true|yes|on|1)$/i.test(value);
}

/** Follows links, as dotfile managers make them. Git too passes over a file that it cannot read. */
function readUsersFile(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}
