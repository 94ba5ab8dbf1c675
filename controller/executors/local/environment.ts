type Env = Record<string, string>;

const BASIC = /^(PATH|HOME|USER|LANG|TZ|TMPDIR|DENO_DIR|DENO_NO_UPDATE_CHECK)$/;
const FOR_RUNS = /^(OPENSHELL_PODMAN_SOCKET$|CRUCIBLE_)/;

/** What any child needs to start. The controller's own settings and keys stay behind. */
export function basicEnvironment(env: Env): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => BASIC.test(name)));
}

export function runEnvironment(env: Env, allowlist: string[]): Env {
  const passes = (name: string) =>
    BASIC.test(name) || FOR_RUNS.test(name) || allowlist.includes(name);
  return Object.fromEntries(Object.entries(env).filter(([name]) => passes(name)));
}
