// A draft pull request for each adopted branch, with the evidence that a reviewer can repeat.

import { relative } from "node:path";
import { pick } from "../../../dsl/json.ts";
import { describeMachine } from "../../base/machine.ts";
import { clip, shellQuote } from "../../base/text/format.ts";
import { codeBlock, codeSpan } from "../../base/text/markdown.ts";
import type { Target } from "../../host/workspace/result/target.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import { openGitHub } from "../../remote/github/client.ts";
import { publishBranch } from "../../remote/github/pulls.ts";
import { changeMarkdown } from "../../views/changes.ts";
import { inertTitle } from "../publish/pr_text.ts";
import { partLines } from "./text.ts";
import type { Adopted, AdoptOptions } from "./types.ts";

/** With these, a body stays below the 65,536 characters that GitHub takes. */
const MOST_METRICS = 50;
const LONGEST_BLOCK = 15_000;

/** Returns its address. One that is open already gets the branch and the body as they are now. */
export async function openPull(
  target: Target,
  adopted: Adopted,
  accounts: string[],
  { prRepo, pack, env = {}, note, signal = new AbortController().signal }: AdoptOptions,
): Promise<string> {
  const github = openGitHub(env, { use: "publish", note, signal });
  const body = pullRequestBody(adopted, accounts, pack);
  const { repo, pull, isNew } = await publishBranch(github, prRepo!, {
    ...pick(adopted, ["branch", "base", "head"]),
    gitDir: target.repository.gitDir,
    lfs: Boolean(target.history.lfs),
    targets: (usual) => [target.head.name.replace(/^origin\//, ""), usual],
    title: inertTitle(adopted.subject),
    body,
  }, { env, signal, note });
  if (!isNew) await github.rest.pulls.update({ ...repo, pull_number: pull.number, body });
  return pull.html_url;
}

function pullRequestBody(adopted: Adopted, accounts: string[], pack?: Manifest): string {
  const { evidence, unmeasured, parts, base, head } = adopted;
  const block = (title: string, text?: string) =>
    text && `## ${title}\n\n${codeBlock(clip(text, LONGEST_BLOCK))}`;
  const sections: (string | false | undefined)[] = ["An agent wrote this change, under Crucible."];
  if (evidence) {
    const { holds, reason, metrics, guards, holdout, tests } = evidence;
    const shown = metrics.slice(0, MOST_METRICS);
    if (holdout) shown.push({ ...holdout, name: "holdout, hidden from the agent" });
    const test = codeSpan(clip(pack!.judge!.test_cmd ?? "", 500));
    sections.push(
      !holds && `**The gain is not confirmed:** ${codeSpan(clip(reason, 500))}`,
      shown.length > 0 && changeMarkdown(shown, ["before", "after"]),
      [
        `- Before is ${base} and after is ${head}, each in a clean tree, read in turn.`,
        `- Tests: ${
          tests === "none" ? "none were run" : `${test} ${tests === "pass" ? "passes" : "fails"}`
        }.`,
        `- Guards: ${guards.map((guard) => `${codeSpan(guard)} holds`).join(", ") || "none"}.`,
        `- Machine: ${describeMachine()}.`,
      ].join("\n"),
      block("Repeat the measurement", repeatCommand(adopted, pack!)),
    );
  } else sections.push(`It was not measured on this base: ${unmeasured}.`);
  sections.push(
    block("What each part gains", parts && partLines(parts).join("\n")),
    block("The agent's account", accounts.join("\n\n")),
  );
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

/** To be run at the repository's top. */
function repeatCommand({ repo, base, head }: Adopted, pack: Manifest): string {
  const { bench_cmd, measure_cmd, build_cmd, metric, direction } = pack.judge!;
  const { prepare_cmd, cwd, inject } = pack.workspace;
  const bench = bench_cmd ?? measure_cmd!;
  const needsPack = bench.includes("../") ||
    inject.some((entry) => typeof entry === "string" || !entry.src.startsWith(`${repo}/`));
  const flags = needsPack ? ["--manifest", relative(repo, pack.path)] : [
    ...["--bench", bench, "--setup", prepare_cmd ?? "", "--build", build_cmd ?? ""],
    ...metric ? ["--metric", metric] : [],
    ...direction ? [`--${direction}`] : [],
  ];
  const words = ["crucible", "compare", base.slice(0, 12), head.slice(0, 12), ...flags];
  return (cwd && !needsPack ? `cd ${shellQuote(cwd)} && ` : "") + words.map(shellQuote).join(" ");
}
