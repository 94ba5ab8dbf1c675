import { COST, reserveItems, reserveText, spend } from "../meter.ts";
import { bound } from "../values/indexing.ts";
import { brief } from "../values/render.ts";
import { elementsOf, List, Tuple } from "../values/sequences.ts";
import { charactersOf, detach, sliceText } from "../values/text.ts";
import type { Value } from "../values/value.ts";
import {
  ArgumentError,
  type Arguments,
  asMaximum,
  asString,
  type Definition,
  type Methods,
} from "./native.ts";

/** V8 searches forwards in linear time for a needle up to this long, and otherwise naively. */
const LONGEST_FAST_NEEDLE = 250;

export function chargeSearch(text: string, needle: string, backwards = false): void {
  const naive = backwards || needle.length > LONGEST_FAST_NEEDLE;
  spend(text.length * (COST.charScan + (naive ? needle.length * COST.charCopy * 4 : 0)));
}

/** The methods that look for one string in another. */
export const SEARCH_METHODS: Methods<string> = {
  count: ["sub, start?, end?", (self, [sub, start, end]) => {
    const [text] = window(self, start, end);
    if (text === undefined) return 0n;
    return BigInt(occurrences(text, asString(sub, "sub"), Infinity).length);
  }],
  endswith: affix("suffix", (text, suffix) => text.endsWith(suffix)),
  startswith: affix("prefix", (text, prefix) => text.startsWith(prefix)),
  find: ["sub, start?, end?", (self, args) => find(self, args, false)],
  rfind: ["sub, start?, end?", (self, args) => find(self, args, true)],
  index: ["sub, start?, end?", (self, args) => found(find(self, args, false), args[0])],
  rindex: ["sub, start?, end?", (self, args) => found(find(self, args, true), args[0])],
  partition: ["sep", (self, [sep]) => partition(self, separator(sep), false)],
  rpartition: ["sep", (self, [sep]) => partition(self, separator(sep), true)],
  split: ["sep?, maxsplit?", (self, args) => split(self, args, false)],
  rsplit: ["sep?, maxsplit?", (self, args) => split(self, args, true)],
  replace: ["old, new, count?", (self, [old, fresh, count]) => {
    const [needle, replacement] = [asString(old, "old"), asString(fresh, "new")];
    const places = occurrences(self, needle, asMaximum(count, "count"));
    reserveText(self.length + places.length * (replacement.length - needle.length));
    const replaced = between(self, places, needle.length).join(replacement);
    return replacement === "" ? detach(replaced) : replaced;
  }],
};

/** `text[start:end]` and where it starts. There is no text when `start` is after `end`. */
function window(text: string, start?: Value, end?: Value): [string | undefined, number] {
  if (start === undefined && end === undefined) return [text, 0];
  const characters = charactersOf(text);
  const { length } = characters;
  const [from, to] = [bound(start, length, 0), bound(end, length, length)];
  return [from <= to ? sliceText(characters, from, to) : undefined, from];
}

function affix(name: string, test: (text: string, affix: string) => boolean): Definition<string> {
  return [`${name}, start?, end?`, (self, [wanted, start, end]) => {
    const [text = ""] = window(self, start, end);
    return (wanted instanceof Tuple ? elementsOf(wanted) : [wanted]).some((each) => {
      const candidate = asString(each, name);
      spend(candidate.length * COST.charScan);
      return test(text, candidate);
    });
  }];
}

function find(self: string, [sub, start, end]: Arguments, backwards: boolean): bigint {
  const needle = asString(sub, "sub");
  const [text, offset] = window(self, start, end);
  const [at] = text === undefined ? [] : occurrences(text, needle, 1, backwards);
  return at === undefined ? -1n : BigInt(charactersOf(text!.slice(0, at)).length + offset);
}

function found(index: bigint, needle: Value): bigint {
  if (index < 0n) throw new ArgumentError(`substring ${brief(needle)} not found`);
  return index;
}

function separator(value: Value): string {
  if (value === "") throw new ArgumentError("the separator is empty");
  return asString(value, "sep");
}

function partition(text: string, sep: string, backwards: boolean): Tuple {
  const [at] = occurrences(text, sep, 1, backwards);
  reserveItems(3);
  if (at === undefined) return new Tuple(backwards ? ["", "", text] : [text, "", ""]);
  return new Tuple([detach(text.slice(0, at)), sep, detach(text.slice(at + sep.length))]);
}

function split(text: string, [sep = null, maxsplit]: Arguments, backwards: boolean): List {
  const most = asMaximum(maxsplit, "maxsplit");
  if (sep === null) return new List(words(text, most, backwards).map(detach));
  const needle = separator(sep);
  return new List(
    between(text, occurrences(text, needle, most, backwards), needle.length).map(detach),
  );
}

function words(text: string, most: number, backwards: boolean): string[] {
  spend(text.length * COST.charScan);
  const [parts, starts]: [string[], number[]] = [[], []];
  for (const match of text.matchAll(/\S+/g)) {
    reserveItems(1);
    spend(COST.entry);
    if (!backwards && parts.length === most) return [...parts, text.slice(match.index)];
    parts.push(match[0]);
    starts.push(match.index);
  }
  const last = parts.length - most - 1;
  if (last < 0) return parts;
  return [text.slice(0, starts[last] + parts[last].length), ...parts.slice(last + 1)];
}

/** Where up to `most` copies of `needle` start, without overlap, in rising order. */
function occurrences(text: string, needle: string, most: number, backwards = false): number[] {
  chargeSearch(text, needle, backwards);
  const places: number[] = [];
  let at = backwards ? text.length - needle.length : 0;
  while (places.length < most && at >= 0 && at <= text.length) {
    at = backwards ? text.lastIndexOf(needle, at) : text.indexOf(needle, at);
    if (at < 0) break;
    reserveItems(1);
    spend(1);
    places.push(at);
    // The empty string is found between characters, never inside a surrogate pair.
    const stride = needle.length || ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1);
    at += backwards ? -stride : stride;
  }
  return backwards ? places.reverse() : places;
}

function between(text: string, places: number[], gap: number): string[] {
  const parts = places.map((at, i) => text.slice(i === 0 ? 0 : places[i - 1] + gap, at));
  parts.push(text.slice(places.length === 0 ? 0 : places.at(-1)! + gap));
  return parts;
}
