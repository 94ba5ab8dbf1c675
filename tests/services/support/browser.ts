// Debian's Chromium, headless, with its background traffic off. CHROMIUM names another build.

import { chromium } from "playwright-core";
import { apt, betweenInstalls, sh } from "./install.ts";

async function executable() {
  const find = () => betweenInstalls(() => sh(["sh", "-c", "command -v chromium"]));
  return Deno.env.get("CHROMIUM") ??
    await find().catch(() => apt("chromium", "fonts-dejavu-core").then(find));
}

/** Closed at the end of an `await using` block. */
export async function openBrowser() {
  const browser = await chromium.launch({
    executablePath: await executable(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
  return {
    /**
     * Opens `url` in a context of its own; other options go to Playwright's `newContext`.
     * `problems` gathers script errors, policy violations and dialogs, and `requests` every URL.
     */
    async visit(url, { width = 1200, height = 800, ...options } = {}) {
      const context = await browser.newContext({ viewport: { width, height }, ...options });
      context.setDefaultTimeout(Number(Deno.env.get("UI_TIMEOUT_MS") ?? 120_000));
      const page = await context.newPage();
      const [problems, requests] = [[], []];
      page.on("pageerror", (error) => problems.push(error.message));
      page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
      page.on("dialog", (dialog) => {
        problems.push(`dialog: ${dialog.message()}`);
        dialog.dismiss();
      });
      page.on("request", (request) => requests.push(request.url()));
      await page.goto(url);
      return { page, problems, requests };
    },
    [Symbol.asyncDispose]: () => browser.close(),
  };
}

/** Whether the page itself scrolls sideways, as it must not on a phone. */
export function overflowsSideways(page) {
  return page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
}
