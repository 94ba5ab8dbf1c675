import { CERTIFICATE_VARIABLES, type Env, filterEnv } from "../../engine/base/env.ts";
import { type Binding, parseInference } from "../../engine/base/inference/mod.ts";

const BASIC = new RegExp(
  `^(PATH|HOME|USER|LANG|TZ|TMPDIR|DENO_DIR|DENO_NO_UPDATE_CHECK|${CERTIFICATE_VARIABLES})$`,
);
const FOR_RUNS = /^(OPENSHELL_PODMAN_SOCKET$|CRUCIBLE_)/;

/** What any child needs to start. The controller's own settings and keys stay behind. */
export function basicEnvironment(env: Env): Env {
  return filterEnv(env, (name) => BASIC.test(name));
}

export function runEnvironment(env: Env, allowlist: string[]): Env {
  return filterEnv(
    env,
    (name) => BASIC.test(name) || FOR_RUNS.test(name) || allowlist.includes(name),
  );
}

/** A role that no provider serves keeps its binding in the controller's own CRUCIBLE_INFERENCE. */
export function withSupplies(inherited: Env, supplied: Env): Env {
  if (!inherited.CRUCIBLE_INFERENCE?.trim() || !supplied.CRUCIBLE_INFERENCE) {
    return { ...inherited, ...supplied };
  }
  const [own, given] = [inherited, supplied].map(writtenBindings);
  const kept = own.filter(({ role }) => !given.some((binding) => binding.role === role));
  // The engine hides a key from tasks only while a binding names it.
  const isSpare = (name: string) =>
    own.some(({ key_env }) => key_env === name) && !kept.some(({ key_env }) => key_env === name);
  return {
    ...filterEnv(inherited, (name) => !isSpare(name)),
    ...supplied,
    CRUCIBLE_INFERENCE: JSON.stringify({ version: 1, bindings: [...kept, ...given] }),
  };
}

/** As they are written, once they are known to be valid. */
function writtenBindings(env: Env): Binding[] {
  parseInference(env);
  return JSON.parse(env.CRUCIBLE_INFERENCE.trim()).bindings;
}
