/** One TOML statement with its line ending. A value that spans several lines stays whole. */
export interface Line {
  text: string;
  /** The text without comments or surrounding space. */
  code: string;
  comments: string[];
}

const TOKEN =
  /"""[^"\\]*(?:(?:\\[^]|"(?!""))[^"\\]*)*"{3,5}|'''[^]*?'{3,5}|"[^"\\]*(?:\\.[^"\\]*)*"|'[^']*'|#[^\r\n]*|[^"'#[\]{}\n]+|[^]/gs;

/** Splits valid TOML, so that what looks like a header or a comment inside a string is neither. */
export function splitToml(toml: string): Line[] {
  const lines: Line[] = [{ text: "", code: "", comments: [] }];
  let depth = 0;
  for (const [token] of toml.matchAll(TOKEN)) {
    const line = lines.at(-1)!;
    line.text += token;
    if (token.startsWith("#")) line.comments.push(token);
    else line.code += token;
    if (token === "[" || token === "{") depth++;
    if (token === "]" || token === "}") depth--;
    if (token === "\n" && depth === 0) lines.push({ text: "", code: "", comments: [] });
  }
  return lines.map((line) => ({ ...line, code: line.code.trim() }));
}
