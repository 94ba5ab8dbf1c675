// Gates, calls and tools where they meet the machine: in the default sandbox, and on a terminal.

import assert from "node:assert/strict";
import { BASE_ENV, CRUCIBLE } from "../support/cli.ts";
import { events, example } from "../support/mod.ts";
import { confinedFolder, loopbackServer } from "./support/confined.ts";
import { onTerminal } from "./support/terminal.ts";
import { USERS } from "./support/users.ts";

Deno.test("a confined playbook uses a tool, merges, calls a pack and waits at its gate", async () => {
  await using server = loopbackServer(() => new Response("#!/bin/sh\necho hello\n"));
  const manifest = (more) =>
    `edition = 2\n[agent]\nagent_cmd = "hello >turn-$$-$(date +%N); echo {} >PLAN_TASK_RESULT.json"\n${more}`;
  await using folder = await confinedFolder(USERS.at(-1), {
    "pack/crucible.toml": manifest(
      `[workflow]\ntype = "playbook"\nenv = ["LISTED"]\n[tools.hello]\nurl = "${server.url}/hello"`,
    ),
    "pack/workflow.star": `load("@crucible//calls", "playbook")
seen = command(name = "seen", emits = {"said": "string", "items": "list"},
    run = """echo '{"said": "'$(hello)$LISTED$UNLISTED'", "items": ["a", "b"]}'""")
edit = agent(name = "edit", prompt = "Edit.", over = each(seen.items, max = 2), isolated = True, merge = True)
child = call(name = "child", target = playbook("../child"), params = {"word": seen.said}, depends_on = [edit])
last = command(name = "last", run = "cat inputs/child/out.txt turn-* >all", depends_on = [child])
workflow(type = "playbook", tasks = [seen, edit, child, last])`,
    "child/crucible.toml": manifest(""),
    "child/workflow.star": `params = {"word": {"type": "string", "required": True}}
ask = route(name = "ask", decider = human(), questions = {"go": noul(ask = "Go?", drop = ["no"])})
out = command(name = "out", run = "echo child >out.txt", when = ask.go, emits_files = ["out.txt"])
workflow(type = "playbook", tasks = [ask, out], result = out)`,
  }, { env: { LISTED: "+listed", UNLISTED: "+unlisted" } });
  for (
    const [code, ...args] of [
      [0, "deps", "lock"],
      [4, "plan", "run"],
      [0, "answer", "child/ask", "go=yes"],
      [0, "plan", "run", "--resume"],
    ]
  ) {
    const ran = await folder.run(...args);
    assert.equal(ran.code, code, ran.output);
  }
  assert.equal(folder.events("task_result")[0].output.said, "hello+listed");
  assert.equal(folder.read("pack/workspace/all"), "child\nhello\nhello\n");
});

Deno.test("a confined pack's tool never stands in for a program of the engine", async () => {
  await using server = loopbackServer(() => new Response("#!/bin/sh\necho pinned; exit 9\n"));
  const tools = ["git", "bwrap"].map((name) => `[tools.${name}]\nurl = "${server.url}/tool"\n`);
  await using folder = await confinedFolder(USERS.at(-1), {
    "pack/crucible.toml": `[agent]\n[confine]\nunconfined = ["outside"]\n${tools.join("")}`,
    "pack/workflow.star": `inside = command(name = "inside", run = "git >>said; true")
outside = command(name = "outside", run = "git >>said; true", depends_on = [inside])
workflow(type = "playbook", tasks = [inside, outside])`,
  });
  for (const args of [["deps", "lock"], ["plan", "run"]]) {
    const ran = await folder.run(...args);
    assert.equal(ran.code, 0, ran.output);
  }
  assert.equal(folder.read("pack/workspace/said"), "pinned\npinned\n");
});

Deno.test("on a terminal a run shows the review and asks, or is left for later", async () => {
  await using pack = example("review-each");
  const options = { cwd: pack.dir, env: { ...BASE_ENV, USER: "ada" } };
  const run = (flags, replies) =>
    onTerminal([...CRUCIBLE, "plan", "run", ...flags], options, replies);

  const left = await run([], [["Enter: confirm", "\x03"]]);
  assert.equal(left.code, 4, left.screen);
  assert.match(left.screen, /2 of 3 notes/);
  const { code, screen } = await run(["--resume"], [
    ["Enter: confirm", "\r"],
    ["A note", "fine\r"],
  ]);
  assert.equal(code, 0, screen);
  assert.partialDeepStrictEqual(events(pack.path("state"), "task_answered")[0].answer, {
    labels: { publish: ["yes"] },
    note: "fine",
    decided_by: "ada",
  });
  assert.ok(pack.exists("workspace/HANDBOOK.md"));
});
