import { reserveText, spend } from "../meter.ts";

/**
 * A copy of part of a string. V8's own slices keep the whole original alive, which would hide
 * memory from the limit; joining and slicing again makes it copy.
 */
export function detach(part: string): string {
  reserveText(part.length);
  spend(1);
  return ` ${part}`.slice(1);
}
