// The index of docs/environment.md: each variable that the source names, and where it is explained.

import { globSync } from "node:fs";
import { basename } from "node:path";
import { markdownTable } from "../../dsl/markdown_table.ts";
import { anchor, MARKER, read, ROOT } from "./pages.ts";

const NAME = "[A-Z][A-Z0-9_]*[A-Z0-9]";
const NAMED = new RegExp(
  `\\b((?:CRUCIBLE|CONTROLLER|FORGE|VAULT|BROKER)_${NAME})\\b|` +
    `\\b[eE]nv(?:\\.|\\.get\\("|, "(?=\\w+_))(${NAME})\\b`,
  "g",
);
/** A file that makes a reader for a prefix gives it the rest of each name. */
const READER = /= settingsReader\([\w.]+(?:, "(\w+)")?\)/;
const SUFFIX = new RegExp(`\\w(?:<.*?>)?\\(\\s*"(${NAME})"`, "g");
/** Lists of other pages' facts. */
const NOT_EXPLAINING = /^(cli|differences|tutorial-.*)\.md$/;
/** They begin lines of output, or name files. */
const NOT_VARIABLES = /^CRUCIBLE_(ITER|VERDICT|SCOPE_\w+|NOTES|IDEAS)$/;
const INDEX_PAGE = "docs/environment.md";
const MOST_LINKS = 2;

interface Section {
  link: string;
  text: string;
}

export function variableIndex(): string {
  const sections = manualSections();
  const rows = variablesInSource().map((name) => [name, explanations(name, sections)] as const);
  const unexplained = rows.filter(([, links]) => links.length === 0).map(([name]) => name);
  if (unexplained.length > 0) {
    throw new Error(
      `no page under docs/ explains ${unexplained.join(", ")}. Name each in backquotes on its ` +
        "topic's page, or at the top of docs/environment.md, and run `deno task docs`",
    );
  }
  const cells = rows.map(([name, links]) => [`\`${name}\``, links.slice(0, MOST_LINKS).join(", ")]);
  return markdownTable(["Variable", "Explained in"], cells);
}

function variablesInSource(): string[] {
  const names = globSync("{engine,controller}/**/*.ts", { cwd: ROOT }).flatMap((path) => {
    const source = read(path);
    const [reader, prefix = "CONTROLLER_"] = READER.exec(source) ?? [];
    return [
      ...source.matchAll(NAMED).map(([, own, other]) => own ?? other),
      ...reader ? source.matchAll(SUFFIX).map(([, suffix]) => prefix + suffix) : [],
    ];
  });
  return [...new Set(names)].filter((name) => !NOT_VARIABLES.test(name)).sort();
}

function manualSections(): Section[] {
  const pages = globSync("docs/*.md", { cwd: ROOT }).sort();
  return pages.filter((page) => !NOT_EXPLAINING.test(basename(page))).flatMap((page) => {
    const whole = read(page);
    const text = (page === INDEX_PAGE ? whole.split(MARKER)[0] : whole).replace(
      /^ *```.*?^ *```/gms,
      "",
    );
    const title = /^# (.*)/m.exec(text)![1];
    return text.split(/^(?=#+ )/m).map((text) => {
      const heading = /^##+ (.*)/.exec(text)?.[1];
      const link = heading
        ? `[${title}: ${heading.replace(/`/g, "").replace(/[[\]<]/g, "\\$&")}](${basename(page)}#${
          anchor(heading)
        })`
        : `[${title}](${basename(page)})`;
      return { link, text };
    });
  });
}

/** A table that defines the variable comes before a sentence that mentions it. */
function explanations(name: string, sections: Section[]): string[] {
  const spelled = name.replace(/^CONTROLLER_/, "(CONTROLLER_)?");
  const defined = new RegExp(`^\\|[^|\\n]*\`${spelled}\``, "m");
  const mentioned = new RegExp(`\`\\$?${name}\\b`);
  const links = (pattern: RegExp) =>
    sections.filter(({ text }) => pattern.test(text)).map(({ link }) => link);
  return links(defined).length > 0 ? links(defined) : links(mentioned);
}
