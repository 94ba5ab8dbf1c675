import { COST, reserveItems, reserveText, spend } from "../meter.ts";
import type { Dict } from "../values/dict.ts";
import { elementsOf, List, type Tuple } from "../values/sequences.ts";
import { detach } from "../values/text.ts";
import type { Value } from "../values/value.ts";
import { format } from "./format.ts";
import { asBool, asString, type Definition, type Methods, wrongType } from "./native.ts";
import { SEARCH_METHODS } from "./string_search.ts";

export const STRING_METHODS: Methods<string> = {
  ...SEARCH_METHODS,
  capitalize: recase(capitalize),
  lower: recase((text) => text.toLowerCase()),
  upper: recase((text) => text.toUpperCase()),
  title: recase((text) => {
    spend(text.length * 2);
    return text.replace(/[\p{L}\p{M}]+/gu, capitalize);
  }),
  codepoints: characters((text) => [...text]),
  codepoint_ords: characters((text) => Array.from(text, (char) => BigInt(char.codePointAt(0)!))),
  elems: characters((text) => [...text]),
  elem_ords: characters((text) => [...text].map((each) => BigInt(each.codePointAt(0)!))),
  format: [
    "*args, **kwargs",
    (self, [args, kwargs]) => format(self, args as Tuple, kwargs as Dict),
  ],
  isalnum: predicate(() => [/./su, /[^\p{L}\p{Nd}]/u]),
  isalpha: predicate(() => [/./su, /\P{L}/u]),
  isdigit: predicate(() => [/./su, /\P{Nd}/u]),
  isspace: predicate(() => [/./su, /\S/]),
  islower: predicate(() => [/\p{Ll}/u, /[\p{Lu}\p{Lt}]/u]),
  isupper: predicate(() => [/\p{Lu}/u, /[\p{Ll}\p{Lt}]/u]),
  istitle: predicate(() => [/\p{LC}/u, /\p{LC}[\p{Lu}\p{Lt}]|(?<!\p{LC})\p{Ll}/u]),
  join: ["iterable", (self, [iterable]) => {
    const parts = elementsOf(iterable);
    let length = self.length * Math.max(0, parts.length - 1);
    for (const [index, part] of parts.entries()) {
      if (typeof part !== "string") throw wrongType(`element ${index}`, "a string", part);
      length += part.length;
    }
    reserveText(length);
    return parts.join(self);
  }],
  strip: strip({ left: true, right: true }),
  lstrip: strip({ left: true, right: false }),
  rstrip: strip({ left: false, right: true }),
  removeprefix: ["prefix", (self, [value]) => {
    const prefix = scanned(asString(value, "prefix"));
    return self.startsWith(prefix) ? detach(self.slice(prefix.length)) : self;
  }],
  removesuffix: ["suffix", (self, [value]) => {
    const suffix = scanned(asString(value, "suffix"));
    return self.endsWith(suffix) ? detach(self.slice(0, self.length - suffix.length)) : self;
  }],
  splitlines: ["keepends?", (self, [keepends = false]) => {
    const keep = asBool(keepends, "keepends");
    const lines = new List();
    for (const [whole, line] of scanned(self).matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
      spend(COST.entry);
      if (whole !== "") lines.append(detach(keep ? whole : line));
    }
    return lines;
  }],
};

function scanned(text: string): string {
  spend(text.length * COST.charScan);
  return text;
}

function capitalize(text: string): string {
  const [first = ""] = text;
  return first.toUpperCase() + text.slice(first.length).toLowerCase();
}

function recase(change: (text: string) => string): Definition<string> {
  return ["", (self) => {
    const changed = change(scanned(self));
    reserveText(changed.length);
    return scanned(changed);
  }];
}

function characters(split: (text: string) => Value[]): Definition<string> {
  return ["", (self) => {
    reserveItems(self.length);
    spend(self.length);
    return new List(split(self));
  }];
}

/** True when the first pattern is found and the second is not. */
function predicate(patterns: () => [RegExp, RegExp]): Definition<string> {
  return ["", (self) => {
    const [needed, forbidden] = patterns();
    spend(self.length * COST.node);
    return needed.test(self) && !forbidden.test(self);
  }];
}

function strip({ left, right }: { left: boolean; right: boolean }): Definition<string> {
  return ["chars?", (self, [chars = null]) => {
    if (chars === null) {
      const text = left ? scanned(self).trimStart() : scanned(self);
      return detach(right ? text.trimEnd() : text);
    }
    const listed = asString(chars, "chars");
    spend(1 + listed.length);
    const cut = new Set(listed);
    // The width of the character to cut that starts or ends at an edge; 0 if there is none.
    const width = (pair: string, unit: string) => {
      spend(1);
      return cut.has(pair) ? pair.length : cut.has(unit) ? 1 : 0;
    };
    let [text, count] = [self, 0];
    while (left && (count = width(text.slice(0, 2), text.slice(0, 1)))) text = text.slice(count);
    while (right && (count = width(text.slice(-2), text.slice(-1)))) text = text.slice(0, -count);
    return detach(text);
  }];
}
