// A run that waited may be woken where it has no state, such as in a new pod. It then takes its
// record back from its controller, sets its workspace up anew and replays its commits there.

import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { UserError, userMessage } from "../../../dsl/errors.ts";
import { objectOf } from "../../../dsl/json.ts";
import type { Env } from "../../base/env.ts";
import { remove } from "../../host/workspace/files.ts";
import { instanceName, JOURNAL_FILE, LOCK_FILE, planOf, PLAYBOOK } from "../../journal/mod.ts";
import { readPatches, tasksWithSecrets } from "../../journal/patches.ts";
import { fetchRun } from "../../runtime/evidence/fetch.ts";
import { EVIDENCE } from "../../runtime/evidence/protocol.ts";
import type { Run } from "../../runtime/run/mod.ts";
import { prepareStateFolder } from "../../runtime/run/state_folder.ts";
import { withFolder } from "../../base/files.ts";
import { runUrl } from "../../runtime/evidence/client.ts";

/** Holds what is fetched, and stays until the workspace is whole. */
const UNDER_WAY = "rebuilding";
/** The journal last, since having one is what makes a run resume. */
const KINDS = ["run-commits", "run-files", "run-log", "run-session"] as const;

/** Fetches the record if it is missing. Returns whether the workspace is yet to be rebuilt. */
export async function fetchOwnRecord(stateDir: string, env: Env): Promise<boolean> {
  const fetched = join(stateDir, UNDER_WAY);
  if (existsSync(join(stateDir, JOURNAL_FILE))) return existsSync(fetched);
  prepareStateFolder(stateDir);
  await fetchRun(runUrl(env), fetched, env, [...KINDS]);
  Deno.writeTextFileSync(join(stateDir, LOCK_FILE), "", { append: true });
  for (const { path } of KINDS.map((kind) => EVIDENCE[kind])) {
    if (!existsSync(join(fetched, path))) continue;
    remove(join(stateDir, path));
    renameSync(join(fetched, path), withFolder(join(stateDir, path)));
  }
  return true;
}

/** The workspace is as setup left it. */
export async function replayCommits(run: Run): Promise<void> {
  const { journal, workspace, stateDir, manifest } = run;
  const refuse = (problem: string) =>
    new UserError(
      `cannot carry on without the workspace that it waited in: ${problem}. On a cluster, ` +
        "set cluster.state_pvc in the profile",
    );
  const [secretive] = tasksWithSecrets(stateDir);
  if (secretive) throw refuse(`what ${secretive} wrote holds a secret, so it was not stored`);
  const patches = readPatches(stateDir);
  const base = workspace.head();
  const replaced = new Map([[journal.state.start!.base!, base]]);
  for (const row of planOf(journal.state)!.rows.values()) {
    if (!row.commit) continue;
    if (row.draft) await workspace.restore(replaced.get(row.commit));
    else {
      const patch = patches.get(row.task);
      if (!patch) throw refuse(`the commit of ${row.task} was not stored`);
      await workspace.applyPatch(patch, `task ${instanceName(row)}`).catch((error) => {
        throw refuse(userMessage(error));
      });
    }
    replaced.set(row.commit, workspace.head());
  }
  const place = { manifest: manifest.path, workspace: manifest.workspaceDir };
  journal.append({ kind: "rebuilt", ...PLAYBOOK, ...place, commits: objectOf(replaced) });
  run.note("the workspace was set up again, and the run's commits were replayed in it");
  remove(join(stateDir, UNDER_WAY));
}
