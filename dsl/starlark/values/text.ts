import { COST, reserveItems, reserveText, spend } from "../meter.ts";

/**
 * A copy of part of a string. V8's own slices keep the whole original alive, which would hide
 * memory from the limit; joining and slicing again makes it copy.
 */
export function detach(part: string): string {
  reserveText(part.length);
  spend(1);
  return ` ${part}`.slice(1);
}

const SURROGATE = /[\ud800-\udfff]/;

/** What indexes and `len` count: whole characters. Most strings are their own list of those. */
export function charactersOf(text: string): string | string[] {
  spend(text.length * COST.charCopy);
  if (!SURROGATE.test(text)) return text;
  reserveItems(text.length);
  spend(text.length * COST.item);
  return [...text];
}

export function sliceText(characters: string | string[], start: number, stop: number): string {
  const part = characters.slice(start, stop);
  return typeof part === "string" ? part : part.join("");
}
