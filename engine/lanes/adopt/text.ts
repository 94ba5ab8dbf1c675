// What `adopt` says of a branch. Pure.

import { clip, plural, printable, shellQuote } from "../../base/text/format.ts";
import { changeSummary, percent } from "../../views/changes.ts";
import type { Part } from "./minimal.ts";
import type { Adopted } from "./types.ts";

const NOTE_LENGTH = 300;

/** `workspace` is where the commits of changed submodules are. */
export function adoptedLines(adopted: Adopted, workspace?: string): string[] {
  const { repo, branch, base, commits, existed, submodules, parts, pull, unpublished } = adopted;
  const git = `git -C ${shellQuote(repo)}`;
  const fetches = (workspace ? submodules : []).map((path) => {
    const [mine, theirs] = [repo, workspace].map((root) => shellQuote(`${root}/${path}`));
    return `the submodule ${path} changed too; first: git -C ${mine} fetch ${theirs} HEAD`;
  });
  const details = [
    ...verdictLines(adopted),
    ...partLines(parts ?? []),
    `review: ${git} log -p ${base.slice(0, 8)}..${shellQuote(branch)}`,
    `merge:  ${git} merge ${shellQuote(branch)}`,
    ...fetches,
    ...pull ? [`draft PR: ${pull}`] : [],
    ...unpublished ? [`no pull request was opened: ${unpublished}`] : [],
  ];
  const verb = adopted.conflict ? "saved" : existed ? "already adopted" : "adopted";
  return [
    `${verb} ${plural(commits, "commit")} as ${branch} in ${repo}`,
    ...details.map((line) => `  ${line}`),
  ].map(printable);
}

function verdictLines({ conflict, evidence, unmeasured, onto, moved, subject }: Adopted): string[] {
  if (conflict) {
    return [
      `conflict: ${onto} and the result both changed ${conflict.paths.join(", ")} ` +
      `(keep${conflict.keeps.length > 1 ? "s" : ""} ${conflict.keeps.join(", ")})`,
      "nothing is lost: this branch has all of it, on the commit that the run began from",
      "merge it to settle the conflict by hand, or adopt other keeps with --pick",
    ];
  }
  const replayed = moved
    ? [`${onto} has moved since the run, so the change is replayed on it`]
    : [];
  if (!evidence) {
    return [...replayed, ...unmeasured ? [`it is not measured there: ${unmeasured}`] : []];
  }
  const { holds, reason, tests, guards, metrics } = evidence;
  const doubt = metrics[0]?.verdict === "undecided" ? "is not shown" : "does not hold";
  return [
    subject,
    ...replayed,
    `the gain ${holds ? "holds" : doubt} on ${onto}: ${clip(reason, 2 * NOTE_LENGTH)}`,
    ...tests === "pass" ? ["the tests pass"] : [],
    ...guards.length > 0 ? [`the guards hold: ${guards.join(", ")}`] : [],
    ...metrics.slice(holds ? 0 : 1).filter(({ verdict }) => verdict === "worse").map((it) =>
      `worse: ${changeSummary(it)}`
    ),
  ];
}

export function partLines(parts: Part[]): string[] {
  const untried = parts.filter(({ fate }) => fate === "untried").length;
  const lines = parts.filter(({ fate, share, note }) =>
    fate !== "untried" && (share !== undefined || note)
  )
    .map(({ kind, name, fate, share, interval, note }) => {
      const range = interval ? ` (${interval.map((end) => percent(end, 2)).join(" to ")})` : "";
      const worth = share !== undefined && `${percent(share)} of the gain${range}`;
      const why = [worth, note && clip(note, NOTE_LENGTH)].filter(Boolean).join("; ");
      return `${fate.padEnd(7)} ${kind === "keep" ? name : `${kind} ${name}`}: ${why}`;
    });
  if (untried === 0) return lines;
  return [
    ...lines,
    `--max-time left ${plural(untried, "part")} untried; the same command carries on`,
  ];
}
