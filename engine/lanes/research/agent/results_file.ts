// RESULTS.md: the run's rows, in the workspace, for the agent and for people.

import { lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { LoopRow } from "../../../journal/loop_events.ts";
import { explain, type LoopState } from "../../../journal/loop_state.ts";
import { metricsLine } from "../../../journal/metric_text.ts";
import { clip, figure } from "../../../base/text/format.ts";

const RESULTS_FILE = "RESULTS.md";

const HEADER = "| iter | decision | note | detail |\n| --- | --- | --- | --- |\n";
const CELL_LENGTH = 1000;

export class ResultsFile {
  /** The file as it was last left, so that new rows can be appended to it. */
  #left?: { stamp?: string; rows: number; goal: string };

  /** `earlier` are rows of earlier runs with the same goal. */
  constructor(private readonly state: LoopState, public earlier: LoopRow[]) {}

  text(): string {
    const { rows, settings } = this.state;
    const earlier = this.earlier.length > 0
      ? `## Earlier runs\n\n${HEADER}${formatRows(this.earlier)}\n`
      : "";
    return `# Results\n\n## Goal\n\n${settings!.goal}\n\n${earlier}## This run\n\n${HEADER}` +
      formatRows(rows);
  }

  /** Whether a run has written the file in `dir`, as opposed to the repository having one. */
  isIn(dir: string): boolean {
    const path = join(dir, RESULTS_FILE);
    return Boolean(lstatSync(path, { throwIfNoEntry: false })?.isFile()) &&
      Deno.readTextFileSync(path).includes(HEADER);
  }

  /** Brings the file in `dir` up to date, whatever a turn did to it. */
  write(dir: string): void {
    const path = join(dir, RESULTS_FILE);
    const { rows, settings } = this.state;
    const [left, stamp] = [this.#left, fileStamp(path)];
    if (left && stamp && left.stamp === stamp && left.goal === settings!.goal) {
      if (left.rows === rows.length) return;
      Deno.writeTextFileSync(path, formatRows(rows.slice(left.rows)), { append: true });
    } else {
      // It may have become a link to something else.
      rmSync(path, { force: true, recursive: true });
      Deno.writeTextFileSync(path, this.text());
    }
    this.#left = { stamp: fileStamp(path), rows: rows.length, goal: settings!.goal };
  }
}

function fileStamp(path: string): string | undefined {
  const info = lstatSync(path, { throwIfNoEntry: false });
  return info && `${path} ${info.ino} ${info.size} ${info.mtimeMs} ${info.ctimeMs}`;
}

function formatRows(rows: LoopRow[]): string {
  return rows.map((row) => {
    const evidence = row.evidence?.map(({ task, disposition, note }) =>
      `${task}: ${disposition}${note && ` (${note})`}`
    );
    const detail = [scored(row), row.detail, evidence?.join(", ")].filter(Boolean).join(" ");
    return `| ${row.iter} | ${row.decision} | ${cell(explain(row))} | ${cell(detail)} |\n`;
  }).join("");
}

function scored({ score, metrics }: LoopRow): string {
  return metrics ? `score ${figure(score)}; ${metricsLine(metrics)}` : "";
}

function cell(text: string): string {
  return clip(text, CELL_LENGTH).replace(/\p{Cc}+/gu, " ").replace(/[\\|<`]|\](?=\()/g, "\\$&");
}
