// How a bound secret reaches a run.

import { own } from "../../../dsl/json.ts";
import { secretVariable } from "../../../engine/host/agents/bound_secrets.ts";
import { invalid } from "../../base/errors.ts";
import type { PackDescription } from "../../base/pack_types.ts";
import { DESTINATIONS, type Secret, type SecretBinding } from "./types.ts";

type Projection = Pick<SecretBinding, "projection_kind" | "projection">;
type Declared = PackDescription["secrets"][number];

/** What a pack's `[[secret]]` gets when the binding says nothing. */
export function usualProjection({ name, env, path }: Declared): Projection {
  return path
    ? { projection_kind: "file", projection: path }
    : { projection_kind: "env", projection: env ?? secretVariable(name) };
}

export function chooseProjection(
  secret: Secret,
  name: string,
  asked: Partial<Projection>,
  declared?: Declared,
): Projection {
  const usual = usualProjection(declared ?? { name });
  const isPath = /^[/~]/.test(asked.projection ?? usual.projection);
  const kind = asked.projection_kind ??
    (asked.projection ? isPath ? "file" : "env" : usual.projection_kind);
  const fallback = { [usual.projection_kind]: usual.projection, destination: "slack" }[kind];
  const projection = asked.projection ?? fallback;
  if (!projection) throw invalid("projection", `a ${kind} binding needs a projection`);
  if (kind === "destination" || kind === "git") {
    return { projection_kind: kind, projection: forEngine(secret, kind, projection) };
  }
  if (kind === usual.projection_kind && projection === usual.projection && declared) return usual;
  if (declared?.env || declared?.path) {
    throw invalid("projection", `the pack takes "${name}" as ${usual.projection}; leave it so`);
  }
  const problem = kind === "env" ? variableProblem(projection) : pathProblem(projection);
  if (problem) throw invalid("projection", `${JSON.stringify(projection)} ${problem}`);
  return { projection_kind: kind, projection };
}

function variableProblem(name: string): string | undefined {
  if (!/^[A-Za-z_]\w*$/.test(name)) return "is not a variable's name";
  if (/^(CRUCIBLE_.*|PATH|HOME)$/.test(name)) return "is a variable that the run itself needs";
}

function pathProblem(path: string): string | undefined {
  const plain = /^~?(\/[^/\p{Cc}:]+)+$/u.test(path) && !/\/\.\.?(\/|$)/.test(path);
  if (!plain) return "must be a file's path that starts with / or ~/ and has no . or .. in it";
}

function forEngine({ kind }: Secret, use: "destination" | "git", projection: string): string {
  if (kind !== "opaque") {
    throw invalid("id", `a ${use} binding takes an opaque secret, not ${kind}`);
  }
  if (use === "destination") {
    if (own(DESTINATIONS, projection)) return projection;
    const keys = Object.keys(DESTINATIONS).join(" or ");
    throw invalid("projection", `there is no destination "${projection}"; it is ${keys}`);
  }
  const url = URL.parse(projection);
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname) {
    return url.href;
  }
  throw invalid("projection", "must be how repositories' URLs start, as https://example.com/team/");
}
