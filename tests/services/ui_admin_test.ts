// Secrets, providers and administration, in Chromium against a real controller.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { gunzipSync } from "node:zlib";
import { playbookFiles, startController } from "../support/controller.ts";
import { openBrowser } from "./support/browser.ts";
import { signedIn } from "./support/ui.ts";
import {
  assertFitsPhone,
  assertNoScriptProblems,
  attempt,
  complete,
  dismiss,
  press,
  rowOf,
  shows,
  submit,
} from "./support/ui_steps.ts";

const MARKUP = `<img src=x onerror="alert(1)"> ${"wide".repeat(40)}`;

/** Its result is the digest of the secret that it was given. */
function packNeedingToken(comment = "") {
  const files = playbookFiles(
    `t = command(name = "t", run = "sh digest.sh")\nworkflow(type = "playbook", tasks = [t], result = t)\n${comment}`,
    { "digest.sh": `printf '{"got": "%s"}\\n' $(printf %s "$TOKEN" | sha256sum | cut -c1-64)` },
  );
  files["crucible.toml"] += `[[secret]]\nname = "token"\nenv = "TOKEN"\n`;
  return files;
}

Deno.test("the pages for secrets, providers and administration", async (t) => {
  await using controller = await startController();
  await using browser = await openBrowser();
  const api = await controller.signIn("admin");
  const visit = await signedIn(browser, controller, "admin", { path: "/secrets" });
  const { page } = visit;
  const open = (path) => page.goto(controller.url + path);
  const upload = (buffer) => ({ name: "value.txt", mimeType: "text/plain", buffer });
  async function assertRunGets(value) {
    const { result } = await api.ended(await api.launch("release"));
    assert.equal(result.got, createHash("sha256").update(value).digest("hex"));
  }
  await api.upload("release", packNeedingToken());

  await t.step("a secret is stored by keyboard, and a bad name loses nothing typed", async () => {
    await shows(page, "No secrets yet");
    await page.getByRole("button", { name: "New secret" }).press("Enter");
    const dialog = page.getByRole("dialog");
    await dialog.waitFor();
    for (const [text, tabs] of [["deploy token", 2], ["first-value-1", 3], [MARKUP, 0]]) {
      await page.keyboard.insertText(text);
      for (let tab = 0; tab < tabs; tab++) await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
    await shows(dialog, "Must be 1 to 96 letters");
    await dialog.locator("[name=name][aria-invalid=true]:focus").fill("deploy-token");
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "deploy-token" }).waitFor();
    await shows(page, MARKUP);
    assert.doesNotMatch(await page.content(), /first-value/);
  });

  await t.step("once bound, it reaches a run, and so does its next value", async () => {
    await press(page, "Bind");
    await page.getByLabel("Fills its secret").waitFor();
    await submit(page.getByRole("dialog"));
    await rowOf(page, "Variable TOKEN").waitFor();
    await assertRunGets("first-value-1");

    const from = "Or read it from a file";
    const dialog = await attempt(page, "Rotate", { [from]: upload(Buffer.from([0xff, 0xfe, 1])) });
    await shows(dialog, "not UTF-8 text");
    await submit(dialog, { [from]: upload(Buffer.alloc(70_000, "a")) });
    await shows(dialog, "the limit is 64 KiB");
    await submit(dialog, { [from]: upload(Buffer.from("\uFEFFsécond-value-2\r\n")) });
    await shows(page.locator(".page-header"), "version 2");
    await assertRunGets("sécond-value-2");
    await page.reload();
    await rowOf(page, "secret:use").first().waitFor();
    assert.doesNotMatch(await page.content(), /first-value|cond-value/);
  });

  await t.step("its description is changed, and its value is not", async () => {
    await complete(page, "Edit", { "What it is for": "Publishes releases" });
    await shows(page.locator(".page-header"), "Publishes releases");
    await assertRunGets("sécond-value-2");
  });

  await t.step("a new pack asks for it to be bound again", async () => {
    await api.upload("release", packNeedingToken("# changed\n"));
    await page.reload();
    await complete(rowOf(page, "its pack has changed"), "Bind again");
    await assertRunGets("sécond-value-2");
  });

  await t.step("it is shared, unshared and transferred", async () => {
    await api.post("/teams", { id: "lab" });
    const access = page.getByRole("region", { name: "Access" });
    const dialog = await attempt(access, "Share", {
      "Who": "team",
      "Team": "lab",
      "Last day": "2001-01-01",
    });
    await shows(dialog, "is in the past");
    await submit(dialog, { "Role": "editor", "Last day": "" });
    await shows(rowOf(access, "team lab"), "editor");
    await press(access, "Stop sharing");
    await shows(access, "Not shared with anyone");
    const transfer = await attempt(access, "Transfer", { Team: "lab" });
    await shows(transfer, "It goes to team lab");
    await submit(transfer);
    await rowOf(page, "team lab").getByRole("link", { name: "deploy-token" }).click();
    await shows(access, "Owned by team lab");
    assert.equal((await api.get("/secrets")).items[0].owner, "team:lab");
  });

  await t.step("it is deleted only once it is unbound", async () => {
    const dialog = await attempt(page, "Delete");
    await shows(dialog, "is used by the playbook release");
    await dismiss(dialog);
    await complete(page, "Unbind");
    await complete(page, "Delete");
    await shows(page, "No secrets yet");
  });

  await t.step("a playbook's missing secret is stored and bound in one go", async () => {
    await open("/secrets?playbook=release");
    await complete(page, "Store and bind", {
      "Value": "line one\nline two",
      "What it is for": MARKUP,
    });
    await page.getByText("bound", { exact: true }).waitFor();
    await assertRunGets("line one\nline two");
  });

  await t.step("a provider is registered, made the default, edited and disabled", async () => {
    await api.post("/secrets", { name: "key", kind: "inference_api_key", value: "made-up-key" });
    await open("/providers");
    const dialog = await attempt(page, "New provider", {
      ...{ "Id": "own", "Kind": "custom", "Endpoint": "models", "API key": "key (admin)" },
      ...{
        "Default model": "small",
        "Models to suggest": "small, large",
        "Input": 1,
        "Output": 2.5,
      },
    });
    await shows(dialog, "must be an http or https URL");
    await submit(dialog, { Endpoint: `${controller.url}/v1` });
    await shows(page, "$1 input, $2.5 output");

    await open("/providers");
    const refused = await attempt(page, "Set a default", { For: "Playbooks' decisions" });
    await shows(refused, "cannot serve the decision role");
    await submit(refused, { "For": "Playbooks' agents", "Only in": "release" });
    await complete(rowOf(page, "Playbooks' agents"), "Change", { Model: "large" });
    const [{ scope_ref, model }] = (await api.get("/config/providers")).defaults;
    assert.deepEqual([scope_ref, model], ["release", "large"]);
    await complete(page, "Clear");
    await shows(page, "No defaults");

    await open("/providers/own");
    await press(page, "Disable");
    await page.getByRole("button", { name: "Enable" }).waitFor();
    const [before] = (await api.get("/providers")).items;
    await complete(page, "Edit", { "Name in forms": "Ours" });
    const [after] = (await api.get("/providers")).items;
    assert.deepEqual(after, { ...before, display_name: "Ours", updated_at: after.updated_at });
    assert.deepEqual([after.enabled, after.secret_name, after.models], [false, "key", [
      "small",
      "large",
    ]]);
  });

  await t.step("administration shows the limits and gives a backup", async () => {
    await open("/admin");
    const { daily_ceiling_usd } = await api.get("/config");
    await shows(page, `Up to $${daily_ceiling_usd}.00 in a UTC day`);
    await shows(page, "No clusters");
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: "Download a backup" }).click(),
    ]);
    assert.match(gunzipSync(await Deno.readFile(await download.path())).toString(), /release/);
  });

  await t.step("the pipeline's pages say that it is off", async () => {
    await open("/approvals");
    await shows(page, "The issue pipeline is off");
    assert.equal(await page.getByRole("link", { name: "Approvals" }).count(), 0);
  });

  await t.step("each page fits a phone", () =>
    assertFitsPhone(page, {
      "/secrets": "widewide",
      "/secrets/token": "secret:bind",
      "/providers": "Ours",
      "/providers/own": "Suggested models",
      "/admin": "No images",
    }));

  await t.step("a provider is deleted, and its key stays", async () => {
    await open("/providers/own");
    await complete(page, "Delete");
    await shows(page, "No providers");
    assert.ok((await api.get("/secrets")).items.some(({ name }) => name === "key"));
  });

  assertNoScriptProblems(visit);
});
