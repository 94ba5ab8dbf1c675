// The regions of a file between an EVOLVE-BLOCK-START and an EVOLVE-BLOCK-END comment. Where a file
// has any, the rest of it is fixed.

export const BLOCK_MARKS = "EVOLVE-BLOCK-START and EVOLVE-BLOCK-END";

/** The word must begin its comment, so that prose about the marks is not taken for one. */
const MARK = /^\W*EVOLVE-BLOCK-(START|END)\b/;

/** For each line, whether it is inside a region. One that never ends runs to the end of the file. */
export function openLines(lines: string[]): boolean[] {
  let inside = false;
  return lines.map((line) => {
    const mark = MARK.exec(line)?.[1];
    if (mark) inside = mark === "START";
    return inside && !mark;
  });
}

export function hasRegions(text: string): boolean {
  return split(text).length > 1;
}

/** Whether what is around the regions is as it was, but for blank lines and space at line ends. */
export function staysInRegions(before: string, after: string): boolean {
  const fixed = (text: string) =>
    split(text.replace(/^\uFEFF/, "")).filter((_, index) => index % 2 === 0)
      .map((part) => nonBlankLines(part).join("\n")).join("\0");
  return !hasRegions(before) || fixed(before) === fixed(after);
}

/** `rewrite`, with the fixed parts of `text` put back wherever it has only their marks. */
export function withRegionsOf(text: string, rewrite: string): string {
  const [old, given] = [split(text), split(rewrite)];
  if (old.length !== given.length || old.length === 1) return rewrite;
  const isLeftOut = (part: string) => nonBlankLines(part).every((line) => MARK.test(line));
  return given.map((part, index) => index % 2 === 0 && isLeftOut(part) ? old[index] : part).join(
    "",
  );
}

/** Fixed parts, marks included, with a region between each two. */
function split(text: string): string[] {
  const parts = [""];
  for (const line of text.split(/(?<=\n)/)) {
    const [mark, inside] = [MARK.exec(line)?.[1], parts.length % 2 === 0];
    if (inside && mark === "END") parts.push("");
    parts[parts.length - 1] += line;
    if (!inside && mark === "START") parts.push("");
  }
  return parts;
}

function nonBlankLines(part: string): string[] {
  return part.split("\n").map((line) => line.trimEnd()).filter(Boolean);
}
