import type { Settings } from "./types.ts";

/** Every shell command among a manifest's settings, in a fixed order. `preflight.commands` is a list. */
export function manifestCommands(
  { workspace, agent, judge, world, preflight }: Settings,
): { table: string; key: string; command: string | string[] }[] {
  const tables = { workspace, agent, judge, "judge.selftest": judge?.selftest, world, preflight };
  return Object.entries(tables).flatMap(([table, settings]) =>
    Object.entries(settings ?? {})
      .filter(([key, command]) => command && /_cmd$|^(commands|baseline)$/.test(key))
      .map(([key, command]) => ({ table, key, command }))
  );
}
