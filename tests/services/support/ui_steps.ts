// Doing things in the web UI as a person would: by the words on the page.

import assert from "node:assert/strict";
import { overflowsSideways } from "./browser.ts";

export function button(within, name) {
  return within.getByRole("button", { name, exact: true });
}

export function link(within, name) {
  return within.getByRole("link", { name, exact: true });
}

export function region(within, name) {
  return within.getByRole("region", { name, exact: true });
}

export function press(within, name) {
  return button(within, name).click();
}

/** Waits for the badge beside the page's title. */
export function becomes(page, status) {
  return shows(page.locator(".page-header .badge"), status);
}

/** Waits until these are all the buttons beside the page's title. */
export function offers(page, labels) {
  return page.waitForFunction((expected) => {
    const found = document.querySelectorAll(".page-header > .buttons > *");
    return Array.from(found, ({ textContent }) => textContent).join() === expected;
  }, labels.join());
}

export function shows(within, text) {
  return within.getByText(text).filter({ visible: true }).first().waitFor();
}

export function rowOf(within, text) {
  return within.getByRole("row").filter({ hasText: text });
}

/** Sets fields by their labels, in order, and presses the form's button. */
export async function submit(dialog, fields = {}) {
  for (const [label, value] of Object.entries(fields)) {
    const field = dialog.getByLabel(label, { exact: true });
    const type = await field.evaluate((control) => control.type);
    if (type === "select-one") await field.selectOption(value);
    else if (type === "file") await field.setInputFiles(value);
    else await field.fill(String(value));
  }
  await dialog.locator("button[type=submit]").click();
}

/** Opens a button's dialog and submits it. Returns the dialog, which a refusal leaves open. */
export async function attempt(within, button, fields) {
  await press(within, button);
  const dialog = (within.page?.() ?? within).getByRole("dialog");
  await submit(dialog, fields);
  return dialog;
}

export async function complete(within, button, fields) {
  await (await attempt(within, button, fields)).waitFor({ state: "detached" });
}

export async function dismiss(dialog) {
  await dialog.page().keyboard.press("Escape");
  await dialog.waitFor({ state: "detached" });
}

/** Chromium also logs each request that is refused, which tests bring about on purpose. */
export function assertNoScriptProblems({ problems }) {
  assert.deepEqual(problems.filter((problem) => !/status of 4\d\d/.test(problem)), []);
}

/** `pages` has each path with a text that it shows once it has loaded. */
export async function assertFitsPhone(page, pages) {
  const usual = page.viewportSize();
  await page.setViewportSize({ width: 360, height: 740 });
  for (const [path, text] of Object.entries(pages)) {
    await page.goto(new URL(path, page.url()).href);
    await shows(page.getByRole("main"), text);
    assert.equal(await overflowsSideways(page), false, path);
  }
  await page.setViewportSize(usual);
}
