// Markdown as elements. HTML in it stays text, and nothing is loaded from it.

import { lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChild, VNode } from "preact";
import { printableLines } from "../../engine/base/text/format.ts";

const MAX_LENGTH = 200_000;

export function Markdown({ text }: { text: string }): VNode {
  if (text.length > MAX_LENGTH) return <pre>{printableLines(text.slice(0, MAX_LENGTH))}</pre>;
  return <div class="stack">{show(lexer(printableLines(text)))}</div>;
}

function show(tokens: Token[] = []): ComponentChild[] {
  return tokens.map((token) => element(token as MarkedToken));
}

function element(token: MarkedToken): ComponentChild {
  switch (token.type) {
    case "heading":
      return <h3>{show(token.tokens)}</h3>;
    case "paragraph":
      return <p>{show(token.tokens)}</p>;
    case "blockquote":
      return <blockquote class="callout">{show(token.tokens)}</blockquote>;
    case "list": {
      const items = token.items.map((item, at) => <li key={at}>{show(item.tokens)}</li>);
      return token.ordered ? <ol>{items}</ol> : <ul>{items}</ul>;
    }
    case "table":
      return <MarkdownTable {...token} />;
    // An inserted value has its punctuation escaped, in code too.
    case "code":
      return <pre>{unescaped(token.text)}</pre>;
    case "codespan":
      return <code>{unescaped(token.text)}</code>;
    case "strong":
      return <strong>{show(token.tokens)}</strong>;
    case "em":
      return <em>{show(token.tokens)}</em>;
    case "link":
      return /^https?:\/\//i.test(token.href)
        ? <a href={token.href} rel="noreferrer">{show(token.tokens)}</a>
        : show(token.tokens);
    case "text":
      return token.tokens ? show(token.tokens) : token.text;
    case "escape":
      return token.text;
    case "br":
      return <br />;
    case "hr":
      return <hr />;
    case "space":
    case "def":
      return null;
    default:
      return token.raw;
  }
}

function MarkdownTable({ header, rows }: Tokens.Table): VNode {
  return (
    <table>
      <thead>
        <tr>{header.map((cell, at) => <th key={at}>{show(cell.tokens)}</th>)}</tr>
      </thead>
      <tbody>
        {rows.map((row, at) => (
          <tr key={at}>{row.map((cell, at) => <td key={at}>{show(cell.tokens)}</td>)}</tr>
        ))}
      </tbody>
    </table>
  );
}

function unescaped(text: string): string {
  return text.replace(/\\([!-/:-@[-`{-~])/g, "$1");
}
