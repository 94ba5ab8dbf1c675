// How each kind of project is usually set up, built, tested and benchmarked.

import { fieldOf, type Json, tryParseJson } from "../../../dsl/json.ts";
import { at, entriesAt } from "../../../dsl/json_paths.ts";
import { shellQuote } from "../../base/text/format.ts";
import { makefileIn, recipesIn } from "../judge_files.ts";
import type { Project } from "./project.ts";

export interface Commands {
  /** The file that these follow from. */
  source: string;
  setup?: string;
  build?: string;
  test?: string;
  /** Every command that could be the benchmark. */
  benches: string[];
  /** What its tools download from as they go, and so need in the sandbox. */
  hosts?: string[];
}

type Ecosystem = (project: Project) => Commands | undefined | Promise<Commands | undefined>;

const BENCH_TASK = /^(bench|benchmarks?|perf)([:_-].*)?$/;
const JAVA_HOSTS = [
  ...["repo.maven.apache.org", "repo1.maven.org"],
  ...["plugins.gradle.org", "plugins-artifacts.gradle.org"],
];
const INTERPRETERS: Record<string, string> = {
  py: "python3",
  js: "node",
  mjs: "node",
  cjs: "node",
  sh: "sh",
  rb: "ruby",
};

/** The project's own Makefile knows best, and loose scripts say least. */
const ECOSYSTEMS: Ecosystem[] = [make, node, deno, go, rust, python, java, scripts];

export async function commandsFor(project: Project): Promise<Commands[]> {
  const found = await Promise.all(ECOSYSTEMS.map((ecosystem) => ecosystem(project)));
  return found.filter((commands) => commands !== undefined);
}

async function make(project: Project): Promise<Commands | undefined> {
  const source = makefileIn(project, project.folder);
  if (!source) return;
  const recipes = recipesIn(await project.read(source));
  // `bench: bench.c` only builds a program of that name.
  const isAction = (target: string) =>
    recipes.has(target) && !/\$@/.test(recipes.get(target)!) &&
    !new RegExp(`-o\\s*${RegExp.escape(target)}\\s*($|\\s)`).test(recipes.get(target)!);
  const test = ["test", "check", "tests"].find(isAction);
  const first = recipes.keys().find((target) => !target.startsWith("."));
  const compiles = project.own.some((path) => /\.(c|cc|cpp|cxx|cu|f90)$/.test(path)) &&
    first !== undefined && (first === "all" || first === "build" || !isAction(first));
  return {
    source,
    build: compiles ? "make" : undefined,
    test: test && `make ${test}`,
    benches: [...recipes.keys()].filter((target) => BENCH_TASK.test(target) && isAction(target))
      .map((target) => `make ${target}`),
  };
}

async function node({ own, text, canRun }: Project): Promise<Commands | undefined> {
  if (!own.includes("package.json")) return;
  const settings = tryParseJson(await text("package.json"));
  const scripts = namesIn(settings, "scripts");
  const [, manager, install] = [
    ["pnpm-lock.yaml", "pnpm", "install --frozen-lockfile"],
    ["yarn.lock", "yarn", "install --frozen-lockfile"],
    ["package-lock.json", "npm", "ci --no-audit --no-fund"],
  ].find(([lock, manager]) => own.includes(lock) && canRun(manager)) ??
    ["", "npm", "install --no-package-lock --no-audit --no-fund"];
  const needsPackages = ["dependencies", "devDependencies", "workspaces"]
    .some((key) => Object.keys(fieldOf(settings, key) ?? {}).length > 0);
  const test = at(settings, "scripts.test");
  return {
    source: "package.json",
    setup: needsPackages ? `${manager} ${install}` : undefined,
    build: scripts.includes("build") ? `${manager} run build` : undefined,
    test: test && !/no test specified/.test(String(test)) ? `${manager} test` : undefined,
    benches: scripts.filter((name) => BENCH_TASK.test(name))
      .map((name) => `${manager} run ${shellQuote(name)}`),
  };
}

async function deno({ own, text }: Project): Promise<Commands | undefined> {
  const source = ["deno.json", "deno.jsonc"].find((name) => own.includes(name));
  if (!source) return;
  const tasks = namesIn(tryParseJson(await text(source)), "tasks");
  const usual = (name: string) =>
    tasks.includes(name)
      ? `deno task ${name}`
      : own.some((path) => new RegExp(`(^|[/._])${name}\\.[jt]sx?$`).test(path))
      ? `deno ${name} -A`
      : undefined;
  const hasPackages = own.includes("deno.lock") || /"imports"/.test(await text(source));
  const setup = hasPackages ? "deno install" : undefined;
  return { source, setup, test: usual("test"), benches: [usual("bench") ?? []].flat() };
}

async function go(project: Project): Promise<Commands | undefined> {
  if (!project.own.includes("go.mod")) return;
  const hasBench = await anyHolds(project, /_test\.go$/, /^func Benchmark/m);
  return {
    source: "go.mod",
    setup: project.own.includes("go.sum") ? "go mod download" : undefined,
    test: "go test ./...",
    benches: hasBench ? ["go test -run '^$' -bench . -benchmem ./..."] : [],
  };
}

async function rust(project: Project): Promise<Commands | undefined> {
  if (!project.own.includes("Cargo.toml")) return;
  const hasBench = project.own.some((path) => /(^|\/)benches\/.*\.rs$/.test(path)) ||
    /^\[\[bench\]\]/m.test(await project.text("Cargo.toml"));
  const benches = hasBench ? ["cargo bench"] : [];
  return { source: "Cargo.toml", setup: "cargo fetch", test: "cargo test", benches };
}

/** The user's active environment is used where it has pytest, as their own commands would use it. */
async function python(project: Project): Promise<Commands | undefined> {
  const { own, text, canRun } = project;
  const isTest = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;
  const packaging = ["pyproject.toml", "setup.py", "setup.cfg"].find((name) => own.includes(name));
  const source = packaging ?? own.find((path) => isTest.test(path));
  if (!source) return;
  const hasBench = await anyHolds(project, isTest, /def test\w*\([^)]*\bbenchmark\b/);
  const withPytest = (pytest: string, setup?: string): Commands => ({
    source,
    setup,
    test: own.some((path) => isTest.test(path))
      ? `${pytest} -q${hasBench ? " --benchmark-disable" : ""}`
      : undefined,
    benches: hasBench ? [`${pytest} -q --benchmark-only`] : [],
  });
  if (own.includes("uv.lock") && canRun("uv")) {
    return withPytest("uv run --no-sync pytest", "uv sync --frozen");
  }
  const inSrc = own.some((path) => /^src\/.*\.py$/.test(path)) ? "src:" : "";
  if (canRun("pytest")) return withPytest(`PYTHONPATH=${inSrc}. pytest`);
  const needsPytest = await anyHolds(project, isTest, /^(import pytest|from pytest|def test)/m);
  if (!needsPytest) {
    const start = ["tests", "test"].find((name) => own.some((path) => path.startsWith(`${name}/`)));
    const test = `PYTHONPATH=${inSrc}. python3 -m unittest discover${start ? ` -s ${start}` : ""}`;
    return { source, test: own.some((path) => isTest.test(path)) ? test : undefined, benches: [] };
  }
  const wanted = [
    packaging && (packaging !== "pyproject.toml" || /^\[project\]|^\[build-system\]/m
      .test(await text(packaging))) &&
    "-e .",
    own.includes("requirements.txt") && "-r requirements.txt",
    hasBench ? "pytest pytest-benchmark" : "pytest",
  ].filter(Boolean).join(" ");
  const setup = `python3 -m venv .venv && .venv/bin/pip install -q ${wanted}`;
  return withPytest(".venv/bin/python -m pytest", setup);
}

function java({ own }: Project): Commands | undefined {
  const source = ["pom.xml", "build.gradle.kts", "build.gradle"].find((name) => own.includes(name));
  if (!source) return;
  const tool = source === "pom.xml"
    ? `${own.includes("mvnw") ? "./mvnw" : "mvn"} -q -B`
    : `${own.includes("gradlew") ? "./gradlew" : "gradle"} --no-daemon`;
  const hasJmh = source !== "pom.xml" && own.some((path) => path.startsWith("src/jmh/"));
  return {
    source,
    hosts: JAVA_HOSTS,
    test: `${tool} test`,
    benches: hasJmh ? [`${tool} jmh`] : [],
  };
}

function scripts({ own }: Project): Commands {
  const run = (pattern: RegExp) =>
    own.filter((path) => pattern.test(path)).flatMap((path) => {
      const interpreter = INTERPRETERS[path.split(".").at(-1)!];
      return interpreter ? `${interpreter} ${shellQuote(path)}` : [];
    });
  const tests = run(/^(run_?)?tests?\.\w+$/);
  return {
    source: "the scripts here",
    test: tests.length === 1 ? tests[0] : undefined,
    benches: run(/^(scripts\/)?bench[^/]*$|^bench(marks?)?\/(?!_)[^/]+$/),
  };
}

function namesIn(settings: Json | undefined, key: string): string[] {
  return entriesAt(settings, key).map(([name]) => name);
}

async function anyHolds({ own, text }: Project, name: RegExp, content: RegExp): Promise<boolean> {
  for (const path of own) if (name.test(path) && content.test(await text(path))) return true;
  return false;
}
