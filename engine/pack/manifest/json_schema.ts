import * as z from "zod/mini";
import { deployTarget } from "./schema/delivery.ts";
import { manifestSchema } from "./schema/mod.ts";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** What a manifest may hold, as an editor should check it. Rules that span keys are left out. */
export function manifestJsonSchema(): JsonSchema {
  const { properties, ...rest } = convert(manifestSchema);
  const deploy = {
    ...properties!.deploy as JsonSchema,
    additionalProperties: convert(deployTarget),
  };
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "crucible.toml",
    description: "The manifest of a Crucible pack.",
    ...rest,
    properties: { ...properties, deploy },
  };
}

// Draft 7 is the one that every TOML editor reads.
function convert(schema: z.core.$ZodType): JsonSchema {
  const { $schema: _, ...converted } = z.toJSONSchema(schema, {
    target: "draft-7",
    io: "input",
    unrepresentable: "any",
    override({ zodSchema: { _zod: { def } }, jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (def.type !== "map") return;
      jsonSchema.type = "object";
      jsonSchema.propertyNames = convert(def.keyType);
      jsonSchema.additionalProperties = convert(def.valueType);
    },
  });
  return converted;
}
