// As much of Cedar as showing it takes. The controller does the checking.

import type { ComponentChildren, VNode } from "preact";
import { Loaded, useData } from "../../../kit/mod.ts";
import { Source } from "../parts/source.tsx";

const COMMENT_OR_STRING = String.raw`//.*|"(?:\\.|[^"\\])*"`;
const COLOURED = new RegExp(`(${COMMENT_OR_STRING}|@\\w+|\\b(?:permit|forbid|when|unless)\\b)`);
const TOKEN = new RegExp(`${COMMENT_OR_STRING}|\\w+|\\S`, "g");

const PARTS = {
  schema: "Every action, and what a rule can ask about.",
  fixed_rules: "These are added to every set.",
};

export function colourCedar(line: string): ComponentChildren {
  return line.split(COLOURED).map((part, at) =>
    at % 2 ? <span key={at} class={`cedar-${tokenClass(part)}`}>{part}</span> : part
  );
}

function tokenClass(token: string): string {
  return { "/": "comment", '"': "string", "@": "note" }[token[0]] ?? token;
}

/** The ids of the rules that differ between two valid sets. Layout and comments do not count. */
export function ruleChanges(before: string, after: string): Record<string, string[]> {
  const [old, now] = [parseRules(before), parseRules(after)];
  return {
    Adds: [...now.keys()].filter((id) => !old.has(id)),
    Changes: [...now.keys()].filter((id) => old.has(id) && old.get(id) !== now.get(id)),
    Drops: [...old.keys()].filter((id) => !now.has(id)),
  };
}

function parseRules(text: string): Map<string, string> {
  const rules = new Map<string, string>();
  let tokens: string[] = [];
  for (const [token] of text.matchAll(TOKEN)) {
    if (!token.startsWith("//")) tokens.push(token);
    if (token !== ";") continue;
    const rule = tokens.join(" ");
    rules.set(/@ id \( "(.*?)"/.exec(rule)?.[1] ?? "", rule);
    tokens = [];
  }
  return rules;
}

export function Reference({ part }: { part: keyof typeof PARTS }): VNode {
  return (
    <Loaded data={useData("/authz/schema")}>
      {(texts) => (
        <>
          <p class="muted">{PARTS[part]}</p>
          <Source text={texts[part]} label={part.replace("_", " ")} colour={colourCedar} />
        </>
      )}
    </Loaded>
  );
}
