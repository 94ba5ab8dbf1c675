import { defined, type JsonObject, objectOf } from "../../json.ts";
import { DRAFT } from "../../plan/schema.ts";
import type { Param, ParamType } from "./param.ts";

const JSON_TYPES: Record<ParamType, JsonObject> = {
  string: { type: "string" },
  int: { type: "integer" },
  number: { type: "number" },
  bool: { type: "boolean" },
  "list<string>": { type: "array", items: { type: "string" } },
  json: { type: ["object", "array"], "x-param-type": "json" },
  file: { type: "string", "x-param-type": "file" },
};

export function schemaOfParams(params: Param[]): JsonObject {
  return {
    $schema: DRAFT,
    type: "object",
    additionalProperties: false,
    required: params.filter(({ required }) => required).map(({ name }) => name),
    properties: objectOf(params.map((param) => [
      param.name,
      defined({
        ...JSON_TYPES[param.type],
        description: param.doc,
        default: param.fallback,
        pattern: param.pattern?.source,
        minimum: param.min,
        maximum: param.max,
        [param.hints["x-allow-other"] ? "examples" : "enum"]: param.choices,
        "x-schema-path": param.schemaPath,
        "x-max-bytes": param.maxBytes,
        "x-media-type": param.mediaTypes,
        "x-enabled-by": param.enabledBy,
        ...param.hints,
      }),
    ])),
  };
}
