// `deno bench`, as a table with or without bars between its columns, or with `--json`.

import { basename } from "node:path";
import { fieldOf } from "../../../../dsl/json.ts";
import { listAt } from "../../../../dsl/json_paths.ts";
import {
  type Column,
  columns,
  figure,
  type Format,
  NUMBER,
  type Result,
  textAt,
} from "./format.ts";

const HEADER = /^(?:\| )?benchmark[ |]+time(?:\/iter)? \(avg\)/;
const TIME = new RegExp(String.raw`(${NUMBER}) (\S?s)\b`, "g");
const ROW = new RegExp(
  String
    .raw`^(?:\| )?(.*?[^ |])[ |]+(${NUMBER}) (\S?s)(?:/iter)?[ |]+(?:${NUMBER}[ |]+)?(\(.* … .*)`,
);
const SPREAD = ["min", "max", "p75", "p99", "p995"];

export const denoBench: Format = {
  name: "deno-bench",
  command: /\bdeno\s+bench\b/,
  text(lines) {
    if (!lines.some((line) => HEADER.test(line))) return [];
    const results: Result[] = [];
    let [file, group] = ["", ""];
    for (const line of lines) {
      const [, name, time, unit, rest] = ROW.exec(line) ?? [];
      if (name) {
        const others = [...rest.matchAll(TIME)].slice(0, SPREAD.length)
          .map(([, value, unit], index): Column => [SPREAD[index], figure(value, unit)]);
        results.push({ name, scope: scope(file, group), main: figure(time, unit), others });
      } else if (line.startsWith("file://")) [file, group] = [line, ""];
      else if (line.startsWith("group ")) group = line.slice("group ".length);
    }
    return results;
  },
  json: (document) =>
    listAt(document, "benches").map((entry) => {
      const name = textAt(entry, "name");
      const stats = fieldOf(listAt(entry, "results")[0], "ok");
      return {
        name,
        scope: scope(textAt(entry, "origin"), textAt(entry, "group")),
        ...stats
          ? { main: figure(fieldOf(stats, "avg"), "ns"), others: columns(stats, SPREAD, "ns") }
          : { error: "it failed" },
      };
    }),
};

/** Without the folder, which differs from one copy of the repository to the next. */
function scope(url: string, group: string): string {
  return `${basename(url)} > ${group && `${group} > `}`;
}
