// Finds the tracked files that are part of a judge, from its commands. Locking too little lets an
// agent edit its benchmark; locking too much stops it from touching `train.py`, which measures itself.

import { basename, dirname, extname, isAbsolute, join, relative } from "node:path";
import { fieldOf, type Json, tryParseJson } from "../../dsl/json.ts";
import { shellWords } from "../base/text/format.ts";

/** A commit's files. Paths start at its top. */
export interface Files {
  paths: string[];
  /** Empty for a file that is not there. */
  read(path: string): Promise<string>;
}

export interface JudgeCommands {
  bench?: string;
  test?: string;
  /** The folder that they start in. */
  cwd?: string;
}

const word = (names: string) => new RegExp(`(^|[^a-z])(${names})([^a-z]|$)`, "i");
const JUDGE_NAME = word(
  "bench\\w*|\\w*benchmarks?|tests?|runtests?|specs?|measure|judge|evaluator|grader?",
);
/** These could as well be the code under test, such as an interpreter's `eval.py`. */
const MAYBE_JUDGE_NAME = word(
  "eval|evaluate|score|scorer|perf|check|verify|validate|timing|timeit|speed|profile|stress",
);
/** Scripts here serve the project, unless their name says that they are its program. */
const TOOLING = /(^|\/)(scripts?|tools?|perf|hack|ci)\/[^/]+$/;
const PROGRAM_NAME = word("train\\w*|main|app|server|solve\\w*|solution|model");
const INPUT_FOLDER = /(^|\/)(data|datasets?|inputs?|corpus|corpora|samples?|workloads?)\//;
const INPUT_NAME = word("inputs?|corpus|samples?|workloads?|datasets?|expected|golden|cases");
const SHELL = /\.(sh|bash|zsh)$/;
const SCRIPT = /\.(sh|bash|zsh|py|[cm]?[jt]sx?|rb|pl|lua|R|jl|php|go|java|c|cc|cpp|rs)$/;
const NOT_CODE = /(^|\/)(\.|LICEN[CS]E|README)|\.(md|rst)$/i;
const PACKAGE_SCRIPT =
  /\b(?:npm|pnpm|yarn|bun) +(?:-\S+\s+)*(?:run(?:-script)?\s+)?(?:-\S+\s+)*([\w:.-]+)/g;
const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

export async function judgeFiles(files: Files, commands: JudgeCommands): Promise<string[]> {
  const { bench = "", test = "", cwd = "" } = commands;
  const { scripts, definitions: found } = await filesRun(files, `${bench}\n${test}`, cwd);
  for (const path of scripts) {
    const name = relative(cwd, path).replace(/([a-z])([A-Z])/g, "$1 $2");
    const suspect = SHELL.test(path) || MAYBE_JUDGE_NAME.test(basename(name)) || isTool(name);
    if (JUDGE_NAME.test(name) || suspect && await drivesAnother(files, path)) found.add(path);
  }
  const leavesWork = files.paths.some((path) => !found.has(path) && !NOT_CODE.test(path));
  return leavesWork ? [...found].sort() : [];
}

/** What a judge's scripts name of their own: a smaller input or a shorter loop is no gain. */
export async function judgeSupplies(files: Files, judges: string[]): Promise<string[]> {
  const scripts = new Set(judges.filter((path) => SCRIPT.test(path)));
  const supplies = new Set<string>();
  for (const script of scripts) {
    const words = new Set((await files.read(script)).match(/[\p{L}\p{N}_.-]+/gu));
    for (const path of files.paths) {
      const isNamed = words.has(basename(path));
      if (!SCRIPT.test(path)) {
        const isInput = INPUT_FOLDER.test(path) || INPUT_NAME.test(basename(path));
        if (isInput && isNamed) supplies.add(path);
      } else if (isTool(path) && dirname(path) === dirname(script)) {
        if (!isNamed && !words.has(basename(path, extname(path)))) continue;
        scripts.add(path);
        supplies.add(path);
      }
    }
  }
  const leavesWork = files.paths.some((path) =>
    !supplies.has(path) && !judges.includes(path) && !NOT_CODE.test(path)
  );
  return leavesWork ? [...supplies] : [];
}

function isTool(path: string): boolean {
  return TOOLING.test(path) && !PROGRAM_NAME.test(basename(path));
}

/** Whether a file of this name is a benchmark or a test, wherever it lies. */
export function hasJudgeName(path: string): boolean {
  return SCRIPT.test(path) && JUDGE_NAME.test(path);
}

/** The words of a command that could be paths in the tree, from its top. */
export function pathsNamed(command: string, cwd: string): string[] {
  return shellWords(command).flatMap((word) => /\s/.test(word) ? [word, ...shellWords(word)] : word)
    .filter((word) => !isAbsolute(word)).map((word) => join(cwd, word.replace(/::.*/, "")));
}

/** Follows a command through package scripts, Make targets and shell scripts. */
async function filesRun(
  files: Files,
  command: string,
  cwd: string,
): Promise<{ scripts: Set<string>; definitions: Set<string> }> {
  const tracked = new Set(files.paths);
  const [scripts, definitions, seen] = [new Set<string>(), new Set<string>(), new Set([command])];
  for (const text of seen) {
    for (const { file, name, body } of await definitionsUsed(files, text, cwd)) {
      if (JUDGE_NAME.test(name) || MAYBE_JUDGE_NAME.test(name)) definitions.add(file);
      seen.add(body);
    }
    const modules = [...text.matchAll(/\s-m\s+([\w.]+)/g)].map(([, name]) => name.split("."));
    const named = [
      ...pathsNamed(text, cwd),
      ...modules.map((parts) => `${join(cwd, ...parts)}.py`),
    ];
    for (const path of named.filter((path) => tracked.has(path) && !scripts.has(path))) {
      const script = SCRIPT.test(path) || !extname(path) ? await files.read(path) : "";
      if (!SCRIPT.test(path) && !script.startsWith("#!")) continue;
      scripts.add(path);
      if (SHELL.test(path) || /^#!.*sh\b/.test(script)) seen.add(script.replace(/^\s*#.*/gm, ""));
    }
  }
  return { scripts, definitions };
}

async function definitionsUsed(
  files: Files,
  command: string,
  cwd: string,
): Promise<{ file: string; name: string; body: string }[]> {
  const inJson = async (name: string, key: string, pattern: RegExp) => {
    const names = [...command.matchAll(pattern)].map(([, name]) => name === "t" ? "test" : name);
    if (names.length === 0) return [];
    const file = join(cwd, name);
    const table = fieldOf(tryParseJson(await files.read(file)), key);
    return names.flatMap((name) => {
      const body: Json | undefined = fieldOf(table, name);
      return typeof body === "string" ? { file, name, body } : [];
    });
  };
  const makefile = makefileIn(files, cwd);
  const targets = [...command.matchAll(/(?:\bmake|\$\(MAKE\))\s([^;&|\n]*)/g)]
    .flatMap(([, words]) => shellWords(words));
  const recipes = makefile && targets.length > 0 && recipesIn(await files.read(makefile));
  return [
    ...await inJson("package.json", "scripts", PACKAGE_SCRIPT),
    ...await inJson("deno.json", "tasks", /\bdeno\s+task\s+(?:-\S+\s+)*([\w:.-]+)/g),
    ...targets.flatMap((name) =>
      recipes && recipes.has(name) ? { file: makefile, name, body: recipes.get(name)! } : []
    ),
  ];
}

export function makefileIn({ paths }: Files, cwd: string): string | undefined {
  return MAKEFILES.map((name) => join(cwd, name)).find((path) => paths.includes(path));
}

/** Each target's prerequisites, as a `make` command, and its recipe. In the file's order. */
export function recipesIn(makefile: string): Map<string, string> {
  const rules = makefile.replaceAll("\r", "")
    .matchAll(/^([\w./ -]+?)\s*:(?![:]?=)(.*)((?:\n\t.*)*)/gm);
  return new Map(
    rules.flatMap(([, targets, needs, recipe]) =>
      targets.split(" ").map((target) => [target, `make ${needs}${recipe.replace(/\t@/g, "\t")}`])
    ),
  );
}

/** Whether a script mentions another file of the tree, as one that runs or imports it must. */
async function drivesAnother({ paths, read }: Files, script: string): Promise<boolean> {
  const words = new Set((await read(script)).match(/[\p{L}\p{N}_-]+/gu));
  return paths.some((path) =>
    path !== script && !NOT_CODE.test(path) &&
    [basename(path, extname(path)), basename(dirname(path))].some((name) => words.has(name))
  );
}
