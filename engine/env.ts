export type Env = Record<string, string>;

export function filterEnv(env: Env, keep: (name: string) => boolean): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => keep(name)));
}
