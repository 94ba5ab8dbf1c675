import type { Problem } from "../toml/document.ts";
import type { Settings } from "../types.ts";

export const LATEST_EDITION = 2;
export const ENV_TABLES = ["judge", "world", "workflow"] as const;
export type EnvTable = typeof ENV_TABLES[number];

/** What commands get in edition 2 without listing it. */
export const ALWAYS_PASSED = [
  ...["PATH", "HOME", "LANG", "TMPDIR"],
  ...["CRUCIBLE_RUN_NAME", "CRUCIBLE_RUN_DISPLAY_NAME", "CRUCIBLE_UI_BASE_URL"],
];

export function* editionRules(settings: Settings): Generator<Problem> {
  for (const table of ENV_TABLES) {
    const names = settings[table]?.env?.map((entry) => entry.replace("?", ""));
    if (names && settings.edition !== 2) {
      const reason = `${table}.env needs edition = 2, as the manifest's first line; in edition 1 ` +
        "commands inherit every variable";
      yield { path: [table, "env"], reason, at: "key" };
    }
    const again = names?.findIndex((name, index) => names.indexOf(name) < index) ?? -1;
    if (again < 0) continue;
    yield { path: [table, "env", again], reason: `${table}.env lists ${names![again]} twice` };
  }
}
