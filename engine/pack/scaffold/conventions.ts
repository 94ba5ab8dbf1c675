// Where each language keeps its tests, its benchmarks and the settings that decide what they run.

import { basename, dirname, join } from "node:path";
import { globCovers, literalGlob } from "../globs.ts";
import type { Project } from "./project.ts";

const FOLDER =
  /^(?:.*?\/)??(tests?|__tests__|__snapshots__|__mocks__|specs?|testdata|fixtures|bench|benches|benchmarks?|jmh)\//;
/** More folders of one name than this are shown as one glob. */
const LISTED_FOLDERS = 3;

const FILE_GLOBS = [
  "**/*_test.*",
  "**/*.test.*",
  "**/*.spec.*",
  "**/test_*.*",
  "**/*_bench.*",
  "**/*.bench.*",
  "**/bench_*.*",
  "**/tests.rs",
];
const LOOSE_SCRIPT = /^(tests?|bench(marks?)?)\.\w+$/;
const SETTINGS = new RegExp(
  "^((jest|vitest|vite|karma|ava|playwright|babel)\\.(conf|config|workspace)\\.\\w+|\\.mocharc.*|" +
    "\\.(c8|nyc|tap|babel)rc.*|deno\\.jsonc?|noxfile\\.py|pom\\.xml|(build|settings)\\.gradle(\\.kts)?)$",
);

/** By the file that marks a language: what would change its tests' meaning even by being added. */
const FORBIDDEN: [marker: RegExp, globs: string[]][] = [
  [/(^|\/)package\.json$/, ["package.json", ".npmrc"]],
  [/\.go$/, ["**/*_test.go", "go.work"]],
  [/(^|\/)Cargo\.toml$/, ["**/Cargo.toml", ".cargo"]],
  [/\.py$/, [
    "**/conftest.py",
    "**/{site,user}customize.py",
    "{pytest,unittest}{,.py}",
    "{pyproject.toml,setup.cfg,tox.ini}",
    "{,.}pytest.{ini,toml}",
  ]],
];

/** The globs that protect a project's tests and benchmarks. */
export function protectedByConvention({ paths, own, folder }: Project): string[] {
  const inFolder = (glob: string) => join(literalGlob(folder), glob);
  const forbidden = FORBIDDEN.filter(([marker]) => own.some((path) => marker.test(path)))
    .flatMap(([, globs]) => globs).map((glob) => glob.startsWith("**") ? glob : inFolder(glob));
  // A project may itself lie in a folder with such a name.
  const prefix = folder && `${folder}/`;
  const folders = new Set(own.flatMap((path) => FOLDER.exec(path)?.[0] ?? []));
  const globs = Map.groupBy(folders, (path) => basename(path)).entries().flatMap(([name, all]) =>
    all.length > LISTED_FOLDERS
      ? [inFolder(`**/${name}/**`)]
      : all.map((path) => `${literalGlob(prefix + path)}**`)
  ).toArray().concat(forbidden);
  const isOpen = (path: string) => !globs.some((glob) => globCovers(glob, path));
  const open = own.map((path) => prefix + path).filter(isOpen);
  const isAbove = (path: string) =>
    `./${prefix}`.startsWith(`./${dirname(path)}/`.replace("././", "./"));
  return [
    ...globs,
    ...FILE_GLOBS.map(inFolder).filter((glob) => open.some((path) => globCovers(glob, path))),
    ...open.filter((path) => LOOSE_SCRIPT.test(path.slice(prefix.length))).map(literalGlob),
    ...paths.filter((path) => SETTINGS.test(basename(path)) && isAbove(path)).map(literalGlob),
  ];
}

/** Such a glob is meant to match nothing. */
export function isForbiddenByConvention(glob: string): boolean {
  return FORBIDDEN.some(([, globs]) => globs.some((each) => `/${glob}`.endsWith(`/${each}`)));
}
