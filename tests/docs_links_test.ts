// Every relative link in the Markdown pages leads to a file, and every anchor to a heading.

import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { dirname, join } from "node:path";
import { anchor as headingAnchor } from "../scripts/docs/pages.ts";
import { exists, ROOT, scratch } from "./support/mod.ts";

const PAGES = ["*.md", "docs/**/*.md", "examples/*/README.md"];

const withoutFences = (path) => Deno.readTextFileSync(path).replace(/^ *```.*?^ *```/gms, "");

/** The anchors that GitHub gives a page's headings. A repeated one gets a number. */
function anchorsOf(path) {
  const anchors = new Set();
  for (const [, heading] of withoutFences(path).matchAll(/^#+ (.*)/gm)) {
    const slug = headingAnchor(heading);
    let anchor = slug;
    for (let n = 1; anchors.has(anchor); n++) anchor = `${slug}-${n}`;
    anchors.add(anchor);
  }
  return anchors;
}

function brokenLinks(path) {
  const prose = withoutFences(path).replace(/`[^`\n]*`/g, "");
  const links = [...prose.matchAll(/\]\(([^)\s]+)\)/g)].map(([, link]) => link);
  return links.filter((link) => !URL.canParse(link)).filter((link) => {
    const [file, anchor] = link.split("#").map(decodeURIComponent);
    const target = file ? join(dirname(path), file) : path;
    if (!exists(target)) return true;
    return anchor !== undefined && target.endsWith(".md") && !anchorsOf(target).has(anchor);
  });
}

Deno.test("a missing file or heading is a broken link, and code is no link", async () => {
  await using folder = scratch({
    "a.md": "# A\n[1](b.md#the-runsid-page-1) [2](#a) [3](c.md) [4](b.md#comment) `[5](d.md)`\n",
    "b.md": "## The `runs/{id}` page\n## The `runs/{id}` page\n```sh\n# comment\n```\n",
  });
  assert.deepEqual(brokenLinks(folder.path("a.md")), ["c.md", "b.md#comment"]);
});

Deno.test("every relative link and anchor in the manual resolves", () => {
  const pages = globSync(PAGES, { cwd: ROOT });
  assert.ok(pages.includes("README.md") && pages.includes("docs/install.md"));
  const broken = pages.flatMap((page) =>
    brokenLinks(join(ROOT, page)).map((link) => `${page}: ${link}`)
  );
  assert.deepEqual(broken, []);
});
