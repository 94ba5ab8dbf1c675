// Which branches one repository gets: the keeps are picked, merged onto its head, measured there,
// and split or made smaller. Nothing here writes a branch.

import { join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import { TOKEN_VARIABLES } from "../../base/github_token.ts";
import { shortDigest } from "../../base/text/digest.ts";
import { chooseBackend, UNCONFINED } from "../../host/agents/mod.ts";
import { OutOfTime } from "../../host/judge/measure.ts";
import { digestOfFile } from "../../host/workspace/files.ts";
import { GITLINK } from "../../host/workspace/git/objects.ts";
import { expandInjects } from "../../host/workspace/mod.ts";
import { type Conflict, type Draft, rebase, toDraft } from "../../host/workspace/result/draft.ts";
import type { KeptCommit } from "../../host/workspace/result/replay.ts";
import type { Target } from "../../host/workspace/result/target.ts";
import { readStartRecord } from "../../runtime/run/state_folder.ts";
import { whyNoClone } from "../check/throwaway.ts";
import type { Keeps } from "./keeps.ts";
import { Minimiser, type Part, type Search } from "./minimal.ts";
import { Notebook } from "./notebook.ts";
import { type Evidence, Prover } from "./prover.ts";
import { split } from "./split.ts";
import type { AdoptOptions } from "./types.ts";

const NOTEBOOKS_DIR = "adopt";

export interface Planned {
  /** On the head; after a conflict, on the commit that the run began from. */
  draft: Draft;
  conflict?: Conflict;
  evidence?: Evidence;
  unmeasured?: string;
  failed?: boolean;
  parts?: Part[];
  /** Of the search that made it. */
  notebook?: Notebook;
}

/** Empty if the head has all of it already. */
export async function planBranches(
  target: Target,
  keeps: Keeps,
  picked: Set<KeptCommit> | undefined,
  options: AdoptOptions,
): Promise<Planned[]> {
  const chosen = await choose(target, keeps, picked);
  const draft = await target.ontoHead(chosen.steps);
  if ("paths" in draft) return [{ draft: chosen, conflict: draft }];
  if (draft.edits.size === 0) return [];

  const searches = options.split || options.minimal !== undefined;
  const isNew = target.moved || chosen.steps.length < target.steps.length || options.lineage?.end;
  if (!searches && !options.measure && !isNew && !options.prRepo) return [{ draft }];
  const keep = target.history.commits.map((it) => keeps.of(it)).findLast(Boolean);
  const unmeasured = whyUnmeasurable(draft, options) ?? (!keep && "no journal records its keeps");
  if (unmeasured && searches) {
    throw new UserError(`--minimal and --split measure clones of your head, but ${unmeasured}`);
  }
  if (unmeasured) return [{ draft, unmeasured }];

  const { pack, stateDir, unconfined, env = {}, note = () => {}, maxSecs = Infinity } = options;
  const notebook = new Notebook(searches ? notebookFile(target, options) : undefined);
  if (options.fresh) notebook.forget();
  if (!notebook.isEmpty) note("carrying on with the readings already taken; --fresh forgets them");
  // The agent's code is confined here as it was in the run.
  const overrides = unconfined ? UNCONFINED : readStartRecord(stateDir!)?.overrides;
  const agent = { ...pack!.agent, backend: chooseBackend(pack!.agent, overrides) };
  const deadline = Date.now() + maxSecs * 1000;
  const withheld = options.prRepo ? TOKEN_VARIABLES : [];
  const settings = { env, withheld, note, notebook, deadline, signal: options.signal };
  await using prover = new Prover({ ...pack!, agent }, target, keep!, settings);
  note(`testing and measuring on ${target.head.name} (${target.head.commit.slice(0, 8)})`);
  try {
    if (!searches) return [{ draft, evidence: await prover.assess(draft) }];
    const found = await search({ target, prover, keeps, note }, draft, options);
    if (found.length > 0) return found.map((planned) => ({ ...planned, notebook }));
    // The cause may be this machine's, and mended by the next try.
    notebook.forget();
    throw new UserError(
      "nothing was adopted, since no gain is shown; plain adopt takes it as it is",
    );
  } catch (error) {
    const isLate = error instanceof OutOfTime;
    if (!searches && (isLate || error instanceof UserError)) {
      return [{ draft, unmeasured: isLate ? "--max-time ran out" : error.message, failed: true }];
    }
    if (!isLate) throw error;
    throw new UserError(
      "--max-time ran out before a branch was confirmed; the same command carries on",
    );
  }
}

async function choose(target: Target, keeps: Keeps, picked?: Set<KeptCommit>): Promise<Draft> {
  if (!picked) return toDraft(target.steps);
  const { steps, began, blobs } = target;
  const chosen = steps.filter(({ commits }) => picked.has(commits[0]));
  const draft = await rebase(chosen, began.files, { blobs, neighbours: true });
  if (!("paths" in draft)) return draft;
  const last = steps.findIndex(({ commits }) => commits[0] === draft.commits.at(-1));
  const paths = new Set(chosen.flatMap(({ edits }) => [...edits.keys()]));
  const lacking = steps.slice(0, last)
    .filter((step) => !chosen.includes(step) && step.edits.keys().some((path) => paths.has(path)));
  throw new UserError(
    `what --pick names builds, in ${draft.paths.join(", ")}, on what it leaves out: ` +
      keeps.list(lacking.flatMap(({ commits }) => commits)),
  );
}

function whyUnmeasurable({ edits }: Draft, { pack, measure }: AdoptOptions): string | undefined {
  if (measure === false) return "--no-measure was given";
  if (!pack) return "no --manifest names the run's pack";
  const movesLink = edits.values().some(({ from, to }) => [from?.mode, to?.mode].includes(GITLINK));
  return whyNoClone(pack) ?? (movesLink ? "the result changes a submodule" : undefined);
}

async function search(context: Search, full: Draft, options: AdoptOptions): Promise<Planned[]> {
  const { prover, keeps, note, target: { head } } = context;
  const groups = options.split
    ? await split(context, full)
    : [{ steps: full.steps, draft: full, evidence: await prover.assess(full) }];
  const planned: Planned[] = [];
  for (const { steps, draft, evidence } of groups) {
    if (!draft || !evidence?.holds) {
      const why = evidence?.reason ?? "it builds on other keeps, and adds no proven gain to them";
      note(
        `no branch for ${keeps.list(steps.flatMap((it) => it.commits))} on ${head.name}: ${why}`,
      );
    } else if (options.minimal === undefined) planned.push({ draft, evidence });
    else if (evidence.metrics[0]?.verdict === "better") {
      planned.push(await new Minimiser(context, draft, evidence, options.minimal).run());
    } else {
      note("nothing is dropped, since there is no gain in the score to share out");
      planned.push({ draft, evidence });
    }
  }
  return planned;
}

/** Readings hold for one head and one judge. */
function notebookFile({ head }: Target, { pack, stateDir }: AdoptOptions): string {
  const injects = expandInjects(pack!).map(({ from }) => digestOfFile(from));
  const name = shortDigest([head.commit, pack!.text, ...injects].join("\0")).slice(0, 16);
  return join(stateDir!, NOTEBOOKS_DIR, `${name}.jsonl`);
}
