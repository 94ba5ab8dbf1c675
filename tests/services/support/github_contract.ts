// Holds both sides of the GitHub stand-in to the API description that GitHub publishes.

import { join } from "node:path";
import { Ajv } from "ajv";
import { npm } from "./install.ts";

/** What the stand-in adds to an issue or a pull request, for the tests. */
const OWN_FIELDS = ["repo", "name", "merged"];

/** `problems` gathers every departure, and `seen` the ids of the operations that were called. */
export async function holdToContract(forge) {
  const file = "@octokit/openapi/generated/api.github.com.json";
  const api = JSON.parse(Deno.readTextFileSync(join(await npm("@octokit/openapi@24.0.0"), file)));
  const follow = (part) =>
    part.$ref ? part.$ref.split("/").slice(1).reduce((at, key) => at[key], api) : part;
  const routes = Object.keys(api.paths)
    .map((path) => [new RegExp(`^${path.replace(/\{[^}]+\}/g, "[^/]+")}$`), path])
    .sort(([, a], [, b]) => a.split("{").length - b.split("{").length);
  const ajv = new Ajv({ strict: false, validateFormats: false });
  const [problems, seen] = [new Set(), new Set()];

  /** A reply may leave fields out, but those that it has must be GitHub's, with their types. */
  function checkFields(value, described, place) {
    const schema = follow(described);
    if (value === null) return;
    if (Array.isArray(value)) return value.forEach((it) => checkFields(it, schema.items, place));
    if (typeof value !== "object") {
      const type = schema.type?.replace("integer", "number") ?? typeof value;
      const fits = type === typeof value && (schema.enum?.includes(value) ?? true);
      return void (fits || problems.add(`${place} is ${JSON.stringify(value)}`));
    }
    const parts = (schema.allOf ?? schema.oneOf ?? schema.anyOf ?? [schema]).map(follow);
    const known = Object.assign({}, ...parts.map(({ properties }) => properties));
    for (const [name, field] of Object.entries(value)) {
      if (known[name]) checkFields(field, known[name], `${place}.${name}`);
      else if (!OWN_FIELDS.includes(name)) problems.add(`${place} has no field ${name}`);
    }
  }

  async function check({ method, url }, body, response) {
    const [, path] = routes.find(([pattern]) => pattern.test(url.pathname)) ?? [];
    const operation = api.paths[path]?.[method.toLowerCase()];
    if (!operation) return problems.add(`there is no ${method} ${url.pathname}`);
    const { operationId: id, parameters, requestBody, responses } = operation;
    seen.add(id);
    for (const [name, value] of url.searchParams) {
      const schema = parameters.map(follow).find((it) => it.name === name)?.schema;
      if (!schema || schema.enum?.includes(value) === false) problems.add(`${id}?${name}=${value}`);
    }
    if (body) {
      const { schema } = requestBody.content["application/json"];
      if (!ajv.validate(schema, JSON.parse(body))) problems.add(`${id}: ${ajv.errorsText()}`);
      checkFields(JSON.parse(body), schema, `${id}'s request`);
    }
    if (!response.ok) return;
    const { schema } = follow(responses[response.status]).content["application/json"];
    checkFields(await response.clone().json(), schema, id);
  }

  const serve = forge.serve.bind(forge);
  forge.serve = async (request) => {
    const url = new URL(request.url);
    if (url.pathname.includes(".git/")) return serve(request);
    const body = await request.clone().text();
    const response = await serve(request);
    await check({ method: request.method, url }, body, response)
      .catch((error) => problems.add(`${url.pathname}: ${error.message}`));
    return response;
  };
  return { problems, seen };
}
