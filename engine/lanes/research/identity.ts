// Digests by which a resume tells what has changed.

import { resolve } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { shortDigest } from "../../base/text/digest.ts";
import { judgeCommand, startFolder } from "../../host/judge/measure.ts";
import { digestOfFile, entryAt, isWithin } from "../../host/workspace/files.ts";
import { expandInjects } from "../../host/workspace/mod.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { shellWords } from "../../base/text/format.ts";
import type { Loop } from "./context.ts";

/** Covers what makes two runs' scores comparable. */
export function packDigest({ run: { manifest, journal }, brief }: Loop): string {
  const texts = [manifest.text, ...manifest.components.map((each) => each.manifest.text)];
  const parts = [journal.state.start!.base, texts, injectDigests(manifest), brief.seedDiff];
  return `v1:${shortDigest(JSON.stringify(parts))}`;
}

/** Covers what decides a tree's score. Frozen files need no place: a resume keeps the old ones. */
export function judgeDigest(
  { run: { manifest, workspace }, graphs }: Pick<Loop, "run" | "graphs">,
): string {
  const { judge, world, workspace: { prepare_cmd, cwd } } = manifest;
  const { build_cmd, test_cmd, metric, direction, tiebreak_direction, exact, guards } = judge!;
  const commands = [
    judgeCommand(judge!),
    build_cmd,
    test_cmd,
    world.apply_cmd,
    ...graphs.iteration.order.flatMap((task) => task.kind === "evaluate" ? task.command : []),
  ];
  const outside = commands.flatMap((command) => shellWords(command ?? ""))
    .map((word) => resolve(startFolder(manifest, workspace.dir), word))
    .filter((path) => !isWithin(workspace.dir, path) && isScript(path));
  const settings = [prepare_cmd, cwd, metric, direction, tiebreak_direction, exact, guards];
  return shortDigest(JSON.stringify([commands, settings, outside.map(digestOfFile)]));
}

/** Not a file that a command writes to, such as a log, which changes with every reading. */
function isScript(path: string): boolean {
  const entry = entryAt(path);
  return Boolean(entry?.isFile) &&
    (/\.(sh|bash|py|[cm]?[jt]s|rb|pl|lua|R|jl)$/.test(path) || (entry!.mode & 0o100) !== 0);
}

function injectDigests(manifest: Manifest): string[][] {
  try {
    return expandInjects(manifest).map(({ from, to }) => [to, digestOfFile(from)]);
  } catch (error) {
    // A resume works from the frozen copies, so a source that has gone is only a mismatch.
    if (error instanceof UserError) return [];
    throw error;
  }
}
