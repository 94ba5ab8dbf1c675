// The folder that a pack is drafted into. It also holds the record of the drafting, by which a scope
// that was cut short carries on, and nothing in it is replaced that a draft did not put there.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../../../dsl/errors.ts";
import { entryAt, remove } from "../../../host/workspace/files.ts";
import { recordedRun, type RunState } from "../../../journal/mod.ts";
import {
  prepareStateFolder,
  readStartRecord,
  writeStartRecord,
} from "../../../runtime/run/state_folder.ts";
import { type Desk, locateRepo, openDesk } from "../desk.ts";
import { REJECTION_FILE, SCOPE_FILE } from "../freeze.ts";
import type { Goal, ProposeOptions, ScopeOptions } from "../types.ts";
import { type Files, readFiles, writeFiles } from "./files.ts";

/** Apart from the pack's own runs, whose state folder is `state`. */
const STATE_DIR = "state/scope";
/** With another value for one of these, it is another scope. */
const BINDING = ["repo", "repoRef", "tier", "authoritative"] as const;

/** What a resume takes over unless it is told otherwise. */
type Commission =
  & Required<Pick<ScopeOptions, "goal" | "propose">>
  & Pick<ScopeOptions, "overrides" | "agentCmd">
  & { commit: string };

export function earlierScope(packDir: string): Commission & { state: RunState } | undefined {
  const stateDir = join(packDir, STATE_DIR);
  const state = recordedRun(stateDir);
  const commission = readStartRecord(stateDir)?.params.commission;
  return state?.start && commission ? { ...JSON.parse(commission), state } : undefined;
}

/** Carries on the earlier scope of the same work, if it is asked to or that has no verdict. */
export async function openDrafting(goal: Goal, options: ScopeOptions): Promise<Desk> {
  const { packDir, force, overrides, agentCmd } = options;
  const propose = { ...options.propose!, repo: locateRepo(options.propose!.repo) };
  if (entryAt(packDir)?.isFile) throw new UserError(`--out ${packDir} is not a folder`);
  const earlier = earlierScope(packDir);
  if (options.resume && earlier?.state.shutdown?.valid && !force) {
    throw new UserError(`the pack in ${packDir} is frozen already; --force writes it again`);
  }
  const change = earlier && whatChanged(earlier, goal, propose);
  // One that never got as far as a turn has nothing to carry on, or to lose.
  const isOpen = earlier !== undefined && earlier.state.shutdown?.valid === undefined &&
    (earlier.state.spent > 0 || earlier.state.plans.size > 1);
  const resume = options.resume || (isOpen && !change);
  if (change && (resume || (isOpen && !force))) {
    throw new UserError(
      `${packDir} holds a scope of another ${change}; carry that on with only --resume and --out, ` +
        "or start over with --force in place of --resume",
    );
  }
  const hasFiles = existsSync(packDir) && readdirSync(packDir).some((it) => it !== "state");
  if (hasFiles && !resume && !force) {
    const hint = earlier?.state.shutdown?.valid === false ? ", or --resume with more rounds" : "";
    throw new UserError(`${packDir} is not empty; choose another --out, or add --force${hint}`);
  }
  prepareStateFolder(join(packDir, "state"));
  // A folder that cannot become a pack is found before any turn is paid for.
  readFiles(packDir);
  const stateDir = join(packDir, STATE_DIR);
  const ref = resume ? earlier!.commit : propose.repoRef;
  const desk = await openDesk({ url: propose.repo, ref }, options, { stateDir, resume });
  const { commit } = desk.source;
  const commission = JSON.stringify({ goal, propose, commit, overrides, agentCmd });
  writeStartRecord(stateDir, { ...readStartRecord(stateDir)!, params: { commission } });
  if (resume) {
    options.note(`carrying on the scope in ${stateDir}, at commit ${commit.slice(0, 10)}`);
  }
  return desk;
}

function whatChanged(was: Commission, goal: Goal, propose: ProposeOptions): string | undefined {
  if (!isDeepStrictEqual(was.goal, goal)) return "goal";
  const name = BINDING.find((name) => was.propose[name] !== propose[name]);
  return name && `--${name.replace("Ref", "-ref")}`;
}

/** Puts the last of `drafts` in the place of any that an earlier process delivered. */
export function deliver(drafts: Files[], { packDir, force }: ScopeOptions): void {
  const [pack, found] = [drafts.at(-1)!, readFiles(packDir)];
  const delivered = [...found.keys()].filter((path) =>
    drafts.some((draft) => isDeepStrictEqual(draft.get(path), found.get(path)))
  );
  const others = [SCOPE_FILE, ...pack.keys()]
    .find((path) => !delivered.includes(path) && entryAt(join(packDir, path)));
  if (others && !force) {
    throw new UserError(`${join(packDir, others)} would be replaced; add --force`);
  }
  for (const stale of [SCOPE_FILE, REJECTION_FILE, ...delivered]) remove(join(packDir, stale));
  writeFiles(packDir, pack);
}
