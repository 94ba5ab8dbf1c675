import type { VNode } from "preact";
import { clip, printable } from "../../base/text/format.ts";
import { Omitted } from "./basics.tsx";

const LINE_LENGTH = 1000;

type LineKind = "file" | "meta" | "hunk" | "added" | "removed" | "same";

/** A patch in Git's format. */
export function Diff({ patch, maxLines = 2000 }: { patch: string; maxLines?: number }): VNode {
  const lines = patch.replace(/^GIT binary patch\n(?:(?!diff --git ).*\n)*/gm, "Binary file\n")
    .trimEnd().split(/\r?\n/);
  return (
    <>
      <pre class="diff" tabIndex={0}>
        <code>
          {groupLines(lines.slice(0, maxLines)).map(({ kind, text }, at) => <span key={at} class={kind}>{text}</span>)}
        </code>
      </pre>
      <Omitted count={lines.length - maxLines} what="lines" />
    </>
  );
}

/** Neighbouring lines of one kind share an element, which keeps a page of many diffs light. */
function groupLines(lines: string[]): { kind: LineKind; text: string }[] {
  const runs: { kind: LineKind; text: string }[] = [];
  let inHeader = false;
  for (const line of lines) {
    inHeader = line.startsWith("diff --git ") || (inHeader && !line.startsWith("@@"));
    if (inHeader && /^(index|---|\+\+\+) /.test(line)) continue;
    const kind = classifyLine(line, inHeader);
    const shown = kind === "file" ? line.replace(/^diff --git (?:a\/(.*) b\/\1$)?/, "$1") : line;
    const text = `${printable(clip(shown, LINE_LENGTH).replaceAll("\t", "    "))}\n`;
    const last = runs.at(-1);
    if (last?.kind === kind) last.text += text;
    else runs.push({ kind, text });
  }
  return runs;
}

function classifyLine(line: string, inHeader: boolean): LineKind {
  if (inHeader) return line.startsWith("diff --git ") ? "file" : "meta";
  if (line.startsWith("@@")) return "hunk";
  return line[0] === "+" ? "added" : line[0] === "-" ? "removed" : "same";
}
