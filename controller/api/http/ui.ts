// Serves the web UI: one page for every address, and its files. None of it is anyone's data, so
// none of it needs a sign-in.

import { createHash } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Context as HonoContext, Hono } from "hono";
import { html } from "hono/html";
import { builtAssetPath, BUNDLED } from "../../../engine/base/assets.ts";

/** Nothing inline, nothing from elsewhere, and no way to turn a string into markup or code. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "form-action 'self'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
<rect width="32" height="32" rx="8" fill="#e2571e"/>
<path d="M7 15h18l-2.2 8.2a2.4 2.4 0 0 1-2.3 1.8h-9a2.4 2.4 0 0 1-2.3-1.8z" fill="#fff"/>
<path d="M16 5c2.4 2.2 3.4 3.7 3.4 5.1a3.4 3 0 0 1-6.8 0c0-1.4 1-2.9 3.4-5.1z" fill="#ffd98a"/>
</svg>`;

interface Bundle {
  /** Part of each file's address, so that browsers may keep the files for good. */
  digest: string;
  files: Map<string, { plain: Uint8Array<ArrayBuffer>; gzipped?: Uint8Array<ArrayBuffer> }>;
}

let bundle: Promise<Bundle> | undefined;

/** Mount it last: it takes every address that a browser asks for. */
export function mountUi(app: Hono): void {
  app.get(
    "/favicon.svg",
    (c) => c.body(ICON, 200, { "content-type": "image/svg+xml", "cache-control": "max-age=86400" }),
  );
  app.get("/ui/:digest/:name", uiFile);
  app.get("*", async (c) => {
    const wantsPage = c.req.path === "/" || c.req.header("accept")?.includes("text/html");
    if (!wantsPage) return c.notFound();
    const base = await uiBase();
    c.header("content-security-policy", POLICY);
    return c.html(html`
      <!doctype html>
      <html lang="en">
        <meta charset="utf-8">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <title>Crucible</title>
        <link rel="icon" href="/favicon.svg">
        <link rel="stylesheet" href="${base}/styles.css">
        <script type="module" src="${base}/main.js"></script>
        <body><noscript>Crucible's pages need JavaScript.</noscript></body>
      </html>
    `);
  });
}

/** The address of the folder that holds the UI's files. */
export async function uiBase(): Promise<string> {
  return `/ui/${(await (bundle ??= loadBundle())).digest}`;
}

async function uiFile(c: HonoContext): Promise<Response> {
  const { digest, name } = c.req.param();
  const current = await (bundle ??= loadBundle());
  const file = current.digest === digest && current.files.get(name);
  if (!file) return c.notFound();
  c.header("content-type", `text/${name.endsWith(".css") ? "css" : "javascript"}; charset=utf-8`);
  c.header("cache-control", "max-age=31536000, immutable");
  c.header("vary", "accept-encoding");
  if (!/\bgzip\b/.test(c.req.header("accept-encoding") ?? "")) return c.body(file.plain);
  c.header("content-encoding", "gzip");
  return c.body(file.gzipped ??= new Uint8Array(gzipSync(file.plain)));
}

async function loadBundle(): Promise<Bundle> {
  if (BUNDLED) return readBundle(builtAssetPath("ui"));
  const folder = mkdtempSync(join(tmpdir(), "crucible-ui-"));
  try {
    await (await import("./ui_bundle.ts")).bundleUi(folder);
    return readBundle(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function readBundle(folder: string): Bundle {
  const hash = createHash("sha256");
  const files: Bundle["files"] = new Map();
  for (const name of readdirSync(folder).sort()) {
    const plain = new Uint8Array(readFileSync(join(folder, name)));
    hash.update(plain);
    files.set(name, { plain });
  }
  return { digest: hash.digest("hex").slice(0, 12), files };
}
