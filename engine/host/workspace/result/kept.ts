import { existsSync } from "node:fs";
import { join } from "node:path";
import { JOURNAL_FILE, keptCommit, readRun } from "../../../journal/mod.ts";
import type { Manifest } from "../../../pack/manifest/mod.ts";
import { Processes } from "../../../base/process/mod.ts";
import { resolveSecrets } from "../../agents/secrets.ts";
import { readResult, type Result, type Uncommitted } from "./result.ts";

interface KeptOptions {
  env: Record<string, string>;
  lastRun?: boolean;
  /** Defaults to `state` beside the manifest. One that is named must hold a run. */
  stateDir?: string;
  /** Another end than the last commit. */
  end?: { head: string; last?: Uncommitted };
}

/** A pack's result up to the last commit that its journal records: of every run, or of the last. */
export function readKept(
  manifest: Manifest,
  { env, lastRun, stateDir, end }: KeptOptions,
): Promise<Result> {
  const journal = join(manifest.packDir, "state", JOURNAL_FILE);
  const recorded = stateDir ?? (existsSync(journal) ? journal : undefined);
  const state = recorded === undefined ? undefined : readRun(recorded);
  return readResult(manifest, {
    processes: new Processes({ env, secrets: resolveSecrets(manifest, env).values }),
    base: lastRun ? state?.start?.base : undefined,
    head: state && keptCommit(state),
    ...end,
  });
}
