import assert from "node:assert/strict";
import { Validator } from "@seriousme/openapi-schema-validator";
import { Ajv2020 } from "ajv/dist/2020.js";
import { OPERATIONS } from "../../../../controller/api/operations/table.ts";

const { handler } = OPERATIONS.find(({ path }) => path === "/openapi.json");
const document = JSON.parse(JSON.stringify(handler()));

Deno.test("the API's description is valid OpenAPI 3.1, with every operation once", async () => {
  const validator = new Validator();
  assert.deepEqual(await validator.validate(document), { valid: true });
  assert.equal(validator.version, "3.1");
  const described = Object.values(document.paths).flatMap(Object.values);
  assert.deepEqual(
    [...new Set(described.map(({ operationId }) => operationId))].sort(),
    OPERATIONS.map(({ name }) => name).sort(),
  );
});

Deno.test("each field is described where a request carries it", () => {
  for (const [path, methods] of Object.entries(document.paths)) {
    for (const { parameters } of Object.values(methods)) {
      const names = parameters.filter((it) => it.in === "path").map(({ name }) => `{${name}}`);
      assert.deepEqual(names.sort(), (path.match(/\{\w+\}/g) ?? []).sort(), path);
    }
  }
  const { parameters, requestBody, responses } = document.paths["/api/playbooks/{id}/launch"].post;
  assert.deepEqual(parameters.map((it) => `${it.in} ${it.name}`), [
    "path id",
    "header idempotency-key",
  ]);
  assert.ok(responses[201]);
  const accepts = new Ajv2020().compile(requestBody.content["application/json"].schema);
  assert.ok(accepts({ max_cost: 1, params: { topic: "moths" } }));
  assert.ok(!accepts({ max_cost: 0 }) && !accepts({}) && !accepts({ max_cost: 1, id: "x" }));
});
