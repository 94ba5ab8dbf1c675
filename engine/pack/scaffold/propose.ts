// From what a user asked for, and their repository, to all that a loop's manifest has to say.

import { isAbsolute, join, relative } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { HARNESS_PROGRAMS } from "../../../dsl/plan/harnesses.ts";
import type { Direction, HarnessName } from "../../../dsl/plan/types.ts";
import { anyCovers, globCovers, literalGlob } from "../globs.ts";
import type { Settings } from "../manifest/types.ts";
import { hasJudgeName, judgeFiles, judgeSupplies, pathsNamed } from "../judge_files.ts";
import { protectedByConvention } from "./conventions.ts";
import { commandsFor } from "./ecosystems.ts";
import type { Project } from "./project.ts";

export const STEPS = ["setup", "build", "test", "bench"] as const;
export type Step = typeof STEPS[number];

/** An empty command asks for none. Globs start at the folder that the user stands in. */
export interface Wishes extends Partial<Record<Step, string>> {
  goal?: string;
  metric?: string;
  profile?: string;
  direction?: Direction;
  guard?: string[];
  protect?: string[];
  edit?: string[];
  agentCmd?: string;
  harness?: HarnessName;
  /** One, or several with commas between. */
  model?: string;
  /** The files of an OpenEvolve or SkyDiscover task, as absolute paths. */
  program?: string;
  evaluator?: string;
  config?: string;
  /** Lines of `[confine]`. */
  confine?: string[];
  unconfined?: boolean;
}

/** Here, globs and paths start at the repository's top. */
export interface Choices extends Wishes {
  folder: string;
  /** For each command that was proposed, the file that it follows from. */
  sources: Partial<Record<Step, string>>;
  /** The benchmarks to choose from, if there is no one to take. */
  candidates: string[];
  protect: string[];
  edit: string[];
  /** Files of the judge or the agent that are not committed, and so are copied in. */
  inject: string[];
  /** The rest is for a task: its judge, folders of the pack to copy in, and its models' servers. */
  measure?: string;
  objective?: string;
  timeoutSecs?: number;
  frozen?: string[];
  endpoints?: Map<string, Endpoint>;
}

export type Endpoint = Settings["agent"]["api"]["models"][string];

const DATA = /\.(txt|json|jsonl|csv|tsv|xml|bin|dat|gz|npy|npz|parquet)$/;

export async function propose(project: Project, wishes: Wishes): Promise<Choices> {
  const known = await commandsFor(project);
  const offered = known.find(({ benches }) => benches.length > 0);
  const candidates = offered?.benches ?? [];
  const choices: Choices = {
    ...wishes,
    folder: project.folder,
    sources: {},
    candidates,
    protect: [],
    edit: (wishes.edit ?? []).map((glob) => fromTop(project, glob)),
    inject: [],
    harness: wishes.harness ?? HARNESS_PROGRAMS.find(project.canRun),
  };
  for (const step of ["setup", "build", "test"] as const) {
    const from = wishes[step] === undefined ? known.find((commands) => commands[step]) : undefined;
    choices[step] = from?.[step] ?? (wishes[step] || undefined);
    choices.sources[step] = from?.source;
  }
  const hosts = known.flatMap(({ hosts }) => hosts ?? []);
  if (hosts.length > 0) {
    choices.confine = [`hosts = ${JSON.stringify(hosts)}`, ...wishes.confine ?? []];
  }
  if (!wishes.bench) {
    choices.bench = candidates.length === 1 ? candidates[0] : undefined;
    choices.sources.bench = choices.bench && offered!.source;
  }
  choices.protect = await protectedPaths(project, choices, wishes);
  choices.inject = uncommittedNeeds(project, choices);
  return choices;
}

async function protectedPaths(
  project: Project,
  { bench, test, edit }: Choices,
  wishes: Wishes,
): Promise<string[]> {
  const { paths, folder } = project;
  const conventional = protectedByConvention(project);
  const named = [bench, test].flatMap((command) => pathsNamed(command ?? "", folder));
  const judges = await judgeFiles(project, { bench, test, cwd: folder });
  const inCommands = [
    ...judges,
    ...await judgeSupplies(project, judges),
    // A smaller input is no gain. A lone data file may be what the agent is to improve, though.
    ...named.filter((path) => DATA.test(path) && paths.includes(path)),
  ].filter((path) => !anyCovers(conventional, path)).map(literalGlob);
  // `--edit` opens what it names, where one of these would lock all of that.
  const wanted = edit.map((glob) => paths.filter((path) => globCovers(glob, path)));
  const isOverruled = (glob: string) =>
    wanted.some((files) => files.length > 0 && files.every((path) => globCovers(glob, path)));
  const given = (wishes.protect ?? []).map((glob) => fromTop(project, glob));
  const all = [...conventional, ...inCommands].filter((glob) => !isOverruled(glob));
  return [...new Set([...all, ...given])];
}

/** Throws unless the agent is left something to change. */
export function requireOpenFile({ own, folder, paths }: Project, { protect, edit }: Choices): void {
  const idle = edit.find((glob) => !paths.some((path) => globCovers(glob, path)));
  if (idle !== undefined && edit.length === 1) {
    throw new UserError(`--edit ${idle} matches no file in the repository`);
  }
  const isOpen = (path: string) =>
    !anyCovers(protect, path) && (edit.length === 0 || anyCovers(edit, path));
  if ((edit.length > 0 ? paths : own.map((path) => join(folder, path))).some(isOpen)) return;
  throw new UserError(
    `every file is protected (${protect.join(", ")}); name those to optimise with --edit`,
  );
}

/** A benchmark that was written a minute ago should work. What a build makes must not be frozen. */
function uncommittedNeeds({ uncommitted, folder }: Project, choices: Choices): string[] {
  const named = new Set([
    ...[choices.bench, choices.test].flatMap((command) => pathsNamed(command ?? "", folder))
      .filter((path) => hasJudgeName(path) || DATA.test(path)),
    ...pathsNamed(choices.agentCmd ?? "", folder),
  ]);
  return [...uncommitted].filter((path) =>
    named.has(path) || anyCovers(choices.protect, path) && hasJudgeName(path)
  );
}

function fromTop({ top, folder }: Project, glob: string): string {
  return isAbsolute(glob) ? relative(top, glob) : join(literalGlob(folder), glob);
}
