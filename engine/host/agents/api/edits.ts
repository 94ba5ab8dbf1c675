// Applies a reply's edits to texts in memory: all of them, or none. A file keeps its line ends and
// its byte order mark.

import { clip } from "../../../base/text/format.ts";
import {
  BLOCK_MARKS,
  openLines,
  staysInRegions,
  withRegionsOf,
} from "../../../pack/evolve_blocks.ts";
import { BadReply, type Edit } from "./reply.ts";

/** Each with its own line end. */
type Lines = string[];
type Replacement = Extract<Edit, { search: string[] }>;

const BOM = "\uFEFF";

/** The files that change, with their new texts. `files` are those that the model was shown. */
export function applyEdits(files: Map<string, string>, edits: Edit[]): Map<string, string> {
  const changed = new Map<string, string>();
  const current = (path: string) => changed.get(path) ?? files.get(path);
  for (const edit of edits) {
    const path = editedPath(edit, [...new Set([...files.keys(), ...changed.keys()])], current);
    const before = current(path);
    const mark = before?.startsWith(BOM) ? BOM : "";
    const text = before?.slice(mark.length) ?? "";
    const end = /\r?\n/.exec(text)?.[0] ?? "\n";
    const after = "whole" in edit
      ? withRegionsOf(text, ended(edit.whole, end).join(""))
      : replaced(path, text.match(/[^\n]*\n|[^\n]+/g) ?? [], edit, end);
    changed.set(path, mark + after);
  }
  for (const [path, text] of changed) {
    const before = files.get(path);
    if (text === before) changed.delete(path);
    if (!staysInRegions(before ?? "", text)) {
      throw new BadReply(
        `in ${path}, only the lines between ${BLOCK_MARKS} may change, and those two must stay`,
      );
    }
  }
  return changed;
}

function editedPath(
  edit: Edit,
  paths: string[],
  text: (path: string) => string | undefined,
): string {
  const { path } = edit;
  if (path !== undefined) {
    // The prompt may speak of a file from the project's folder, and not from the top.
    const ending = paths.filter((known) => known.endsWith(`/${path}`));
    return !paths.includes(path) && ending.length === 1 ? ending[0] : path;
  }
  const fitting = paths.length === 1 || "whole" in edit
    ? paths
    : paths.filter((known) => findMatches(text(known)!.split("\n"), edit.search).length > 0);
  if (fitting.length === 1) return fitting[0];
  throw new BadReply(
    "a block does not say which file it is for: put the path on the line above it",
  );
}

function replaced(path: string, lines: Lines, edit: Replacement, end: string): string {
  const { search, replace } = edit;
  if (!search.some((line) => line.trim())) {
    if (lines.length === 0) return ended(replace, end).join("");
    throw new BadReply(`a SEARCH text for ${path} is empty: quote the lines to replace`);
  }
  const all = findMatches(lines, search);
  const open = openLines(lines);
  const inRegions = all.filter(({ at }) => search.some((_, index) => open[at + index]));
  const places = inRegions.length > 0 ? inRegions : all;
  if (places.length === 1) {
    const [{ at, indent }] = places;
    const added = ended(replace.map((line) => line && indent + line), end).join("");
    const isUnended = !lines[at + search.length - 1].endsWith("\n");
    return lines.slice(0, at).join("") + (isUnended ? added.replace(/\r?\n$/, "") : added) +
      lines.slice(at + search.length).join("");
  }
  // Part of a line will do, if it is in one place only.
  const pieces = lines.join("").split(search.join(end));
  if (places.length === 0 && pieces.length === 2) return pieces.join(replace.join(end));
  const count = places.length || pieces.length - 1;
  const fault = count === 0
    ? `is not in ${path}; copy it from the file exactly`
    : `is in ${count} places in ${path}; add lines until it is in one`;
  throw new BadReply(`this SEARCH text ${fault}:\n${clip(search.join("\n"), 400)}`);
}

/** Space at a line's end never counts. Failing that, nor does indentation that every line lacks. */
function findMatches(lines: Lines, search: string[]): { at: number; indent: string }[] {
  const [have, want] = [lines, search].map((list) => list.map((line) => line.trimEnd()));
  const first = want.findIndex(Boolean);
  const places = have.flatMap((_, at) => {
    const line = have[at + first];
    if (!line?.endsWith(want[first])) return [];
    const indent = line.slice(0, line.length - want[first].length);
    const fits = !indent.trim() && want.every((it, i) => have[at + i] === (it && indent + it));
    return fits ? { at, indent } : [];
  });
  const exact = places.filter(({ indent }) => !indent);
  return exact.length > 0 ? exact : places;
}

function ended(lines: string[], end: string): Lines {
  return lines.map((line) => line + end);
}
