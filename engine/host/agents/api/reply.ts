// Reads a model's reply: search-and-replace edits, whole files, and the words around them.

export type Edit =
  /** `path` is absent when the reply does not say. */
  | { path?: string; search: string[]; replace: string[] }
  | { path?: string; whole: string[] };

export interface Reply {
  explanation: string;
  edits: Edit[];
}

/** What is wrong with a reply, in words for the model. */
export class BadReply extends Error {}

const SEARCH = /^\s*<{5,9} ?SEARCH\s*$/;
const DIVIDER = /^\s*={7}\s*$/;
const REPLACE = /^\s*>{5,9} ?REPLACE\s*$/;
const FENCE = /^ {0,3}(`{3,}|~{3,})([^`]*)$/;
/** With an extension, a leading dot or a folder, or a name that needs none of those. */
const LOOKS_LIKE_PATH = /^([^\s:]*[^\s:.]\.\w{1,10}|\.\w[\w.-]*|[\w.-]+(\/[\w.-]+)+|[A-Z]\w+file)$/;

/** A line that holds nothing but a path names the file of the blocks after it. */
export function parseReply(text: string, known: string[]): Reply {
  const lines = text.replace(/^[^]*?<\/think>\s*/, "").split(/\r?\n/);
  const words: string[] = [];
  const edits: Edit[] = [];
  const unnamed: string[][] = [];
  let path: string | undefined;
  const takeName = () => {
    const last = words.findLastIndex((line) => line.trim());
    const name = pathIn(words[last] ?? "", known);
    if (name) words.length = last;
    return name;
  };
  // One bare word right above a block is a name too. With a colon or in a heading, it is a label.
  const takeWord = () =>
    /^[\w-]+$/.test(words.at(-1) ?? "") && words.slice(0, -1).some(Boolean)
      ? words.pop()
      : undefined;
  for (let at = 0; at < lines.length; at++) {
    const fence = FENCE.exec(lines[at]);
    if (SEARCH.test(lines[at])) {
      const end = lines.findIndex((line, index) => index > at && REPLACE.test(line));
      if (end < 0) throw new BadReply("a SEARCH block does not end with >>>>>>> REPLACE");
      path = takeName() ?? path;
      edits.push({ path, ...halves(lines.slice(at + 1, end)) });
      at = end;
    } else if (fence && wrapsEdits(lines, at)) {
      lines.splice(closingLine(lines, at, fence[1]), 1);
    } else if (fence) {
      const end = closingLine(lines, at, fence[1]);
      if (end === lines.length) throw new BadReply("a code block is not closed");
      const name = takeName() ?? takeWord();
      const whole = lines.slice(at + 1, end);
      if (name) edits.push({ path: name, whole });
      else unnamed.push(whole);
      at = end;
    } else words.push(lines[at]);
  }
  // Beside an edit, or beside each other, blocks without a name only illustrate.
  if (edits.length === 0 && unnamed.length === 1) edits.push({ whole: unnamed[0] });
  return { explanation: words.join("\n").replace(/\n{3,}/g, "\n\n").trim(), edits };
}

function pathIn(line: string, known: string[]): string | undefined {
  const bare = line.trim().replace(/^(#+ |- |\/\/ )?\**(file(name)?: *)?[*`"]*(\.\/)?/i, "")
    .replace(/[*`":]*$/, "");
  return known.includes(bare) || LOOKS_LIKE_PATH.test(bare) ? bare : undefined;
}

function halves(body: string[]): { search: string[]; replace: string[] } {
  const dividers = body.flatMap((line, index) => DIVIDER.test(line) ? index : []);
  if (dividers.length !== 1 || body.some((line) => SEARCH.test(line))) {
    throw new BadReply(
      "each SEARCH block needs exactly one ======= line, and its own REPLACE line",
    );
  }
  return { search: body.slice(0, dividers[0]), replace: body.slice(dividers[0] + 1) };
}

/** Models often fence their edits, with or without the path inside. */
function wrapsEdits(lines: string[], at: number): boolean {
  const inside = lines.slice(at + 1, at + 5).filter((line) => line.trim()).slice(0, 2);
  return !FENCE.test(inside[0] ?? "") && inside.some((line) => SEARCH.test(line));
}

/** The line that closes a fence, passing over those inside an edit. The length if there is none. */
function closingLine(lines: string[], at: number, fence: string): number {
  let inEdit = false;
  for (let index = at + 1; index < lines.length; index++) {
    const line = lines[index];
    inEdit = SEARCH.test(line) || inEdit && !REPLACE.test(line);
    const [, ticks = "", info = ""] = FENCE.exec(line) ?? [];
    if (!inEdit && ticks.startsWith(fence) && !info.trim()) return index;
  }
  return lines.length;
}
