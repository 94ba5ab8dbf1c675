export type Env = Record<string, string>;

export function filterEnv(env: Env, keep: (name: string) => boolean): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => keep(name)));
}

/** Variables to add to `env` that give Git these settings, after those that `env` gives it. */
export function gitConfigEnv(env: Env, settings: [key: string, value: string][]): Env {
  const added: Env = {};
  let count = Number(env.GIT_CONFIG_COUNT) || 0;
  for (const [key, value] of settings) {
    added[`GIT_CONFIG_KEY_${count}`] = key;
    added[`GIT_CONFIG_VALUE_${count}`] = value;
    added.GIT_CONFIG_COUNT = String(++count);
  }
  return added;
}
