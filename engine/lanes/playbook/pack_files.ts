// The pack files that a command names, so that a rerun can tell when a script was edited.

import { statSync } from "node:fs";
import { relative, resolve } from "node:path";
import { admission, type Graph } from "../../runtime/executor/mod.ts";
import { type AdmittedTask, type PlanAdmitted, PLAYBOOK } from "../../journal/mod.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { shortDigest } from "../../base/text/digest.ts";
import { expandInjects } from "../../host/workspace/mod.ts";
import { chooseBackend, isScripted } from "../../host/agents/mod.ts";
import type { RunOptions } from "../../runtime/run/mod.ts";

type PackFile = NonNullable<AdmittedTask["pack_files"]>[number];

const WORD = /(>\s*)?(?:"([^"]*)"|'([^']*)'|([^\s"'`;|&<>()=]+))/g;
const MAX_DIGESTED_BYTES = 64 << 20;

/** The plan as the journal admits it, with the digests of each command's pack files. */
export function admitWithFiles(
  graph: Graph,
  manifest: Manifest,
  { maxCost, overrides }: RunOptions = {},
): PlanAdmitted {
  const { agent } = manifest;
  const script = isScripted(agent, chooseBackend(agent, overrides)) && agent.agent_cmd;
  const admitted = admission(graph, PLAYBOOK, maxCost);
  const find = packFileFinder(manifest);
  graph.order.forEach((task, position) => {
    const command = "command" in task ? task.command : task.kind === "agent" && script;
    const files = wordsRead(command || "").flatMap((word) => find(word) ?? []);
    if (files.length > 0) admitted.tasks[position].pack_files = files;
  });
  return admitted;
}

/** A file that the command redirects output to is its product, not its source. */
function wordsRead(command: string): string[] {
  const read = new Set<string>();
  const written = new Set<string>();
  for (const [, redirect, ...spellings] of command.matchAll(WORD)) {
    (redirect ? written : read).add(spellings.join(""));
  }
  return [...read.difference(written)].filter((word) => /^[^\0\n]{1,255}$/.test(word));
}

function packFileFinder(manifest: Manifest): (word: string) => PackFile | undefined {
  const { packDir, workspaceDir } = manifest;
  const injected = new Map(expandInjects(manifest).map(({ from, to }) => [to, from]));
  const known = new Map<string, PackFile | undefined>();
  const sourceOf = (word: string) => {
    const target = resolve(workspaceDir, word);
    const inWorkspace = relative(workspaceDir, target);
    if (inWorkspace.startsWith("../")) return target;
    return resolve(packDir, injected.get(inWorkspace) ?? inWorkspace);
  };
  const describe = (source: string) => {
    const path = relative(packDir, source);
    try {
      const info = path.startsWith("../") ? undefined : statSync(source, { throwIfNoEntry: false });
      if (!info?.isFile() || info.size > MAX_DIGESTED_BYTES) return;
      return { path, digest: shortDigest(Deno.readFileSync(source)) };
    } catch {
      // Most words are not paths at all.
    }
  };
  return (word) => {
    if (!known.has(word)) known.set(word, describe(sourceOf(word)));
    return known.get(word);
  };
}
