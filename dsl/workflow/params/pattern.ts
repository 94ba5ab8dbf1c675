// Parameter patterns: compiling one, and making up a string that matches it.

const POSIX_CLASSES: Record<string, string> = {
  alnum: "A-Za-z0-9",
  alpha: "A-Za-z",
  digit: "0-9",
  lower: "a-z",
  space: "\\s",
  upper: "A-Z",
  word: "\\w",
  xdigit: "0-9A-Fa-f",
};

/** Also reads the spellings of other regex engines that JavaScript would refuse or misread. */
export function compilePattern(pattern: string): RegExp {
  const [prefix = "", flags = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  const source = pattern.slice(prefix.length).replace(
    /\\.|\(\?P<|\[:([a-z]+):\]/gs,
    (token, name?: string) => {
      if (name) return Object.hasOwn(POSIX_CLASSES, name) ? POSIX_CLASSES[name] : token;
      if (token === "(?P<") return "(?<";
      if (token === "\\A" || token === "\\z") return token === "\\A" ? "^" : "$";
      const isEscapedPunctuation = /^\\[ -/:-@_`~]$/.test(token);
      return isEscapedPunctuation ? `\\x${token.charCodeAt(1).toString(16)}` : token;
    },
  );
  return new RegExp(source, `${flags}u`);
}

const TOKEN =
  /\((?:\?<?[=!]|\?[^:>)]*[:>])?|\[(?:\\.|[^\]\\])*\]|\\[pP]\{.*?\}|\\x..|\\.|(?:[*+?]|\{\d+,?\d*\})\??|./gsu;
const PRINTABLE = Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index));
const CHARACTERS = ["a", "1", "A", ...PRINTABLE];
const MAX_SAMPLE = 4096;

/** A short string that is likely to match: first alternatives, fewest repeats. Test it before use. */
export function sampleMatch({ source, flags }: RegExp): string {
  const groups = [{ atoms: [] as string[], done: false, silent: false }];
  for (const [token] of source.matchAll(TOKEN)) {
    if (token.startsWith("(")) {
      groups.push({ atoms: [], done: false, silent: /[=!]$/.test(token) });
      continue;
    }
    const closed = token === ")" && groups.length > 1 ? groups.pop() : undefined;
    const group = groups.at(-1)!;
    if (token === "|") group.done = true;
    if (group.done || /^(\^|\$|\\[bB])$/.test(token)) continue;
    if (closed) group.atoms.push(closed.silent ? "" : closed.atoms.join(""));
    else if (/^[*+?{]/.test(token)) {
      const times = Math.min(token[0] === "+" ? 1 : parseInt(token.slice(1)) || 0, MAX_SAMPLE);
      group.atoms.push((group.atoms.pop() ?? "").repeat(times).slice(0, MAX_SAMPLE));
    } else group.atoms.push(sampleCharacter(token, flags));
  }
  return groups[0].atoms.join("");
}

function sampleCharacter(atom: string, flags: string): string {
  // A back-reference is not a pattern on its own.
  if (/^\\[1-9kuc]/.test(atom)) return "";
  const regex = new RegExp(atom, flags);
  return [...CHARACTERS, ...atom].find((character) => regex.test(character)) ?? "";
}
