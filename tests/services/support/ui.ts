// The web UI in a browser, as someone.

/**
 * Signs `login` in through a link's page, and opens `path`. Other options go to `browser.visit`.
 * The login "admin" is the first administrator.
 */
export async function signedIn(browser, controller, login, { path, admin, ...options } = {}) {
  const link = new URL(
    (await controller.admin.post("/sign-in-links", { login, admin, existing: true })).url,
  );
  const visit = await browser.visit(controller.url + link.pathname + link.search, options);
  await visit.page.getByRole("button", { name: "Sign in" }).click();
  await visit.page.locator("#content").waitFor();
  if (path) await visit.page.goto(controller.url + path);
  return visit;
}
