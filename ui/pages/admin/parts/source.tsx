// Text that someone must be able to trust their eyes on: all of it, with nothing invisible.

import type { ComponentChildren, VNode } from "preact";

/** Control and formatting characters, other than the tab. */
const UNSEEN = /((?!\t)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/u;

interface Props {
  text: string;
  /** What the text is, for a screen reader. */
  label: string;
  colour?(text: string): ComponentChildren;
}

export function Source({ text, label, colour }: Props): VNode {
  // A carriage return is spelled out too: to a shell it is part of the word before it.
  const lines = text.replace(/\n$/, "").split("\n");
  return (
    <pre class="listing" role="region" aria-label={label}>
      {lines.map((line, at) => <div key={at}>{spelledOut(line, colour)}</div>)}
    </pre>
  );
}

export function spelledOut(line: string, colour?: Props["colour"]): ComponentChildren {
  return line.split(UNSEEN).map((part, at) =>
    at % 2 ? <mark key={at}>{codePoint(part)}</mark> : colour?.(part) ?? part
  );
}

function codePoint(character: string): string {
  return `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** A message with its digests cut short. */
export function withShortDigests(message: string): string {
  return message.replace(/\b(\w+:[\da-f]{12})[\da-f]{52}\b/g, "$1…");
}
