import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { startController } from "../support/controller.ts";

const FIRST_LOAD_BYTES = 150_000;

Deno.test("the controller serves the UI", async (t) => {
  await using controller = await startController();
  async function get(path, accept = "text/html") {
    const response = await fetch(controller.url + path, { headers: { accept } });
    return { status: response.status, headers: response.headers, text: await response.text() };
  }
  const home = await get("/");
  const [, base] = /src="(\/ui\/\w+)\/main\.js"/.exec(home.text);

  await t.step("every address is the one page, under a strict policy", async () => {
    assert.equal((await get("/runs/a.b%2Fc?task=x")).text, home.text);
    const policy = home.headers.get("content-security-policy");
    assert.match(policy, /^default-src 'none'; script-src 'self';.*require-trusted-types-for/);
    assert.doesNotMatch(policy, /unsafe|\*|https?:|data:/);
    assert.equal(home.headers.get("cache-control"), "no-store");
  });

  await t.step("what is not a page is not answered with one", async () => {
    assert.equal((await get("/api/nothing")).status, 404);
    assert.equal((await get("/runs", "application/json")).status, 404);
    assert.equal((await get("/ui/older/main.js")).status, 404);
    assert.equal((await get(`${base}/..%2F..%2Fmain.js`)).status, 404);
  });

  await t.step("each page, with all that it loads, is under 150 KB gzipped", async () => {
    const files = new Map();
    async function load(name, loaded = new Set()) {
      if (!files.has(name)) files.set(name, await get(`${base}/${name}`, "*/*"));
      const { status, headers, text } = files.get(name);
      assert.equal(status, 200, name);
      assert.match(headers.get("cache-control"), /immutable/);
      loaded.add(name);
      for (const [, needed] of text.matchAll(/(?:from|import)"\.\/([^"]+)"/g)) {
        if (!loaded.has(needed)) await load(needed, loaded);
      }
      return loaded;
    }
    const shell = await load("main.js", await load("styles.css"));
    const pages = [...shell]
      .flatMap((name) => [...files.get(name).text.matchAll(/import\("\.\/([^"]+)"\)/g)]);
    assert.ok(pages.length > 10);
    for (const [, page] of pages) {
      const names = [...await load(page, new Set(shell))];
      const bytes = names.reduce((sum, name) => sum + gzipSync(files.get(name).text).length, 0);
      assert.ok(bytes < FIRST_LOAD_BYTES, `${page} loads ${bytes} bytes`);
    }
  });
});
