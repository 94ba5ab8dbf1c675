import { type Operation, operation } from "./operation.ts";
import { every, NO_INPUT } from "./support.ts";
import { openApiDocument } from "../openapi/document.ts";

/** It is in the table that it describes, so it gets that late. */
export function describeApi(table: () => Operation[]): Operation {
  return operation({
    name: "get_openapi",
    summary: "Describe this API as OpenAPI 3.1",
    method: "GET",
    path: "/openapi.json",
    input: NO_INPUT,
    action: "platform:read",
    resource: every("platform"),
    handler: () => openApiDocument(table()),
  });
}
