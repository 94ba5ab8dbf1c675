// A launch form's hints and a gate's page, in Chromium against a real controller.

import assert from "node:assert/strict";
import { playbookFiles, startController } from "../support/controller.ts";
import { scratch } from "../support/mod.ts";
import { openBrowser } from "./support/browser.ts";
import { signedIn } from "./support/ui.ts";
import {
  assertFitsPhone,
  assertNoScriptProblems,
  becomes,
  link,
  press,
  region,
  shows,
  submit,
} from "./support/ui_steps.ts";

const pack = (marks) =>
  playbookFiles(
    `
params = {
    "first": {"type": "string", "default": "", "choices_from": {"task": "plan", "field": "hosts"}},
    "rules": {"type": "file", "max_bytes": 100, "required": True},
}
plan = agent(name = "plan", prompt = "Plan.", emits = {"hosts": "list", "why": "string"})
ask = route(name = "ask", decider = human(review = "ask.md.j2"), questions = {
    "go": noul(ask = "Upgrade tonight?", drop = ["no", "uncertain"]),
    "hosts": pick(ask = "Which hosts?", source = plan.hosts, multiple = True),
})
roll = command(name = "roll", run = 'echo "$CRUCIBLE_INPUTS" >>${marks.path("rolled")}',
    when = ask.go, over = each(ask.hosts, max = 5))
workflow(type = "playbook", tasks = [plan, ask, roll])`,
    {
      "ask.md.j2": "## The plan\n\n**Because** {{ inputs.plan.output.why }}\n",
      "agent.sh": `echo upgraded >hosts.txt
echo '{"hosts": ["web-1", "web-2"], "why": "[x](https://a.test) <b>y</b>"}' >PLAN_TASK_RESULT.json`,
    },
  );

Deno.test("a person launches a playbook and answers its gate in the web UI", async () => {
  await using marks = scratch({ "rules.txt": "none" });
  await using controller = await startController();
  await using browser = await openBrowser();
  await controller.admin.upload("upgrade", pack(marks));
  const visit = await signedIn(browser, controller, "admin", { path: "/playbooks/upgrade/launch" });
  const { page } = visit;
  await page.locator("input[type=file]").setInputFiles(marks.path("rules.txt"));
  await page.locator("input[type=hidden][value^='data:']").waitFor({ state: "attached" });
  await press(page, "Launch");
  await becomes(page, "needs an answer");
  const runPage = page.url();

  await link(region(page, "Waits for an answer"), "Upgrade tonight?").click();
  const review = region(page, "Review");
  await shows(review, "[x](https://a.test) <b>y</b>");
  assert.deepEqual(await review.locator("strong, a, b").allTextContents(), ["Because"]);
  await shows(region(page, "Changes so far"), "upgraded");
  if (Deno.env.get("SHOT")) await page.screenshot({ path: Deno.env.get("SHOT"), fullPage: true });
  const gatePage = page.url();
  await page.getByLabel("web-2").check();
  await page.getByLabel("Upgrade tonight?").selectOption({ index: 1 });
  await submit(region(page, "Answer"), { Note: "Only the second." });
  await shows(page, "answered");
  await page.goto(runPage);
  await becomes(page, "finished");
  assert.equal(JSON.parse(marks.read("rolled")).item, "web-2");

  await page.goto(`${controller.url}/playbooks/upgrade/launch`);
  await page.locator("select option", { hasText: "web-2" }).waitFor({ state: "attached" });
  await assertFitsPhone(page, {
    [gatePage]: "The plan",
    "/decisions": "Nothing waits for an answer",
  });
  assertNoScriptProblems(visit);
});
