import type { Settings } from "../types.ts";
import { exactlyOne, problem, type Problems, repeats, undeclared } from "./support.ts";

export function* accessRules(settings: Settings): Problems {
  yield* secretRules(settings);
  yield* outputRules(settings);
  yield* serverRules(settings);
}

function* secretRules({ secret, capabilities }: Settings): Problems {
  yield* repeats(["secret"], "name", secret.map(({ name }) => name.toLowerCase()));
  yield* repeats(["secret"], "env", secret.map(({ env }) => env));
  yield* repeats(["secret"], "path", secret.map(({ path }) => path));
  yield* repeats(["capabilities", "secret"], "name", capabilities.secret.map(({ name }) => name));
  for (const [index, { kind, env, path }] of secret.entries()) {
    if (env && path) yield problem(["secret", index, "path"], "cannot be used with env; keep one");
    if (env && kind !== "opaque") {
      yield problem(["secret", index, "env"], `is only for opaque secrets; give a ${kind} a path`);
    }
  }
}

function* outputRules({ outputs }: Settings): Problems {
  for (const [kind, { target }] of Object.entries(outputs)) {
    const path = ["outputs", kind, "target"];
    if (kind === "gpu-capture") {
      if (target) yield problem(path, "cannot be set: a capture has no target");
    } else if (target) yield* exactlyOne(path, target, ["fixed", "open"]);
    else yield problem(path, 'is required; write {fixed = "..."} or {open = {scope = "..."}}');
  }
}

function* serverRules({ mcp, secret, capabilities }: Settings): Problems {
  const stated = new Map(capabilities.secret.map(({ name, context }) => [name, context]));
  const held = [...stated.keys(), ...secret.map(({ name }) => name)]
    .filter((name) => stated.get(name) !== "agent");
  for (const [key, { bin, catalog, secrets }] of Object.entries(mcp)) {
    if (bin && catalog) yield problem(["mcp", key, "catalog"], "cannot be used with bin; keep one");
    const what = "a [[secret]] or [[capabilities.secret]] kept from the agent";
    yield* undeclared(["mcp", key, "secrets"], secrets, held, what);
  }
}
