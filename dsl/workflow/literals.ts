import { type Json, objectOf } from "../json.ts";
import type { syntax } from "../starlark/mod.ts";

/** The value that `node` spells out, read without evaluating. Nothing if it is not all literal. */
export function jsonLiteral(node: syntax.Expression): Json | undefined {
  switch (node.kind) {
    case "literal":
      return typeof node.value === "bigint" ? Number(node.value) : node.value;
    case "unary": {
      const operand = node.operator === "-" && jsonLiteral(node.operand);
      return typeof operand === "number" ? 0 - operand : undefined;
    }
    case "list":
    case "tuple": {
      const items = node.items.map(jsonLiteral);
      return items.includes(undefined) ? undefined : items as Json[];
    }
    case "dict": {
      const entries = node.entries.map(({ key, value }) => [jsonLiteral(key), jsonLiteral(value)]);
      const isWhole = entries.every(([key, value]) =>
        typeof key === "string" && value !== undefined
      );
      return isWhole ? objectOf(entries as [string, Json][]) : undefined;
    }
  }
}
