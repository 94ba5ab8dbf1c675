import { defined, type JsonObject, objectOf } from "../../json.ts";
import { DRAFT } from "../../plan/schema.ts";
import type { Param, ParamType } from "./param.ts";

const JSON_TYPES: Record<ParamType, JsonObject> = {
  string: { type: "string" },
  int: { type: "integer" },
  number: { type: "number" },
  bool: { type: "boolean" },
  "list<string>": { type: "array", items: { type: "string" } },
};

export function schemaOfParams(params: Param[]): JsonObject {
  return {
    $schema: DRAFT,
    type: "object",
    additionalProperties: false,
    required: params.filter(({ fallback }) => fallback === undefined).map(({ name }) => name),
    properties: objectOf(params.map((param) => [
      param.name,
      defined({
        ...JSON_TYPES[param.type],
        description: param.doc,
        default: param.fallback,
        pattern: param.pattern?.source,
        minimum: param.min,
        maximum: param.max,
        enum: param.choices,
      }),
    ])),
  };
}
