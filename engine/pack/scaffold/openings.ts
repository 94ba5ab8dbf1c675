// What `--confine` opens. Each is a line of `[confine]`, as a run prints it for what it blocked.

import { parse } from "smol-toml";
import type { Settings } from "../manifest/types.ts";

type Openings = Settings["confine"];

export const OPENING_RULE = `must be a line of [confine], such as 'hosts = ["example.com"]'`;

/** Undefined unless every line is one. */
export function parseOpenings(lines: string[] = []): Openings | undefined {
  const all: Openings = { read_only: [], read_write: [], hosts: [], env: [], unconfined: [] };
  try {
    for (const [key, list] of lines.flatMap((line) => Object.entries(parse(line)))) {
      if (!Object.hasOwn(all, key) || !Array.isArray(list)) return undefined;
      all[key as keyof Openings].push(...list.map(String));
    }
  } catch {
    return undefined;
  }
  return all;
}
