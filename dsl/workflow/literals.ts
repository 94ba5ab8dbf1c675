import { type Json, objectOf, toJson } from "../json.ts";
import type { syntax } from "../starlark/mod.ts";

/** The value that `node` spells out, read without evaluating. Nothing if it is not all literal. */
export function jsonLiteral(node: syntax.Expression): Json | undefined {
  switch (node.kind) {
    case "literal":
      return typeof node.value === "bigint" ? toJson(node.value) : node.value;
    case "unary": {
      if (node.operator !== "-") return;
      const { operand } = node;
      if (operand.kind === "literal" && typeof operand.value === "bigint") {
        return toJson(-operand.value);
      }
      const value = jsonLiteral(operand);
      return typeof value === "number" ? 0 - value : undefined;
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
