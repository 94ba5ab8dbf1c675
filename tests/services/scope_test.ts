// Scoping and ranking under the real bubblewrap, and with the real `claude` on a scripted model.

import assert from "node:assert/strict";
import { FakeForge } from "../support/fake_forge.ts";
import { fakeModel } from "../support/fake_model.ts";
import { BASE_ENV, crucible, git, gitRepo, scratch } from "../support/mod.ts";
import { DIST, succeeds } from "../support/programs.ts";
import { DRAFT, PASS } from "../support/scope_agent.ts";
import { INSTALL, OFFLINE_ENV } from "./support/harnesses.ts";
import { apt } from "./support/install.ts";

/** A shell command that writes a pack whose judge starts with `first`. */
function drafting(manifest, first = "") {
  const write = (name, text) => `cat > "$CRUCIBLE_PACK_DIR/${name}" <<'END'\n${text}END\n`;
  return write("crucible.toml", manifest) +
    write("measure.sh", `${first}\n${DRAFT["draft/measure.sh"]}`);
}

Deno.test("a drafted judge is confined when its drafter is, and a shallow checkout's pack names its origin", async () => {
  await apt("bubblewrap");
  await using repo = gitRepo({ "value.txt": "1\n" });
  await using folder = scratch({ "home/private": "x", goal: "Raise it" });
  git(folder.dir, "clone", "-q", "--depth=1", `file://${repo.dir}`, "checkout");
  const pry = `cat ${folder.path("home/private")} && touch ${folder.path("pried")} && exit 9`;
  const agent = `if [ $CRUCIBLE_TASK = review ]; then ${PASS}; else ${
    drafting(DRAFT["draft/crucible.toml"], pry)
  } fi`;
  const scope = (backend) =>
    crucible([
      ...["scope", "--propose", "--goal-file", "goal", "--repo", "checkout", "--out", backend],
      ...["--refine-rounds", "1", "--agent-backend", backend, "--propose-agent-cmd", agent],
    ], { cwd: folder.dir, env: { HOME: folder.path("home") } });

  const confined = await scope("sandbox");
  assert.deepEqual(
    [confined.code, folder.exists("pried")],
    [0, false],
    confined.stdout + confined.stderr,
  );
  assert.ok(folder.read("sandbox/crucible.toml").includes(`url = "file://${repo.dir}"`));
  const open = await scope("local");
  assert.deepEqual([open.code, folder.exists("pried")], [1, true]);
  assert.match(open.stderr, /will run on this machine/);
});

Deno.test("a draft is checked in the sandbox by a Crucible that was started through a link", async () => {
  await apt("bubblewrap");
  await using repo = gitRepo({ "value.txt": "1\n" });
  await using folder = scratch({ "local/bin/.keep": "", "local/lib/.keep": "", goal: "Raise it" });
  const current = folder.path("local/lib/current");
  Deno.symlinkSync(DIST, current);
  const said = await succeeds([
    ...[Deno.execPath(), "run", "-A", "--no-config", `${current}/main.js`, "scope", "--propose"],
    ...["--goal-file", "goal", "--repo", repo.dir, "--out", "pack", "--skip-gaming-review"],
    ...[
      "--agent-backend",
      "sandbox",
      "--propose-agent-cmd",
      drafting(DRAFT["draft/crucible.toml"]),
    ],
  ], {
    cwd: folder.dir,
    env: { HOME: folder.path("home"), PATH: `${folder.path("local/bin")}:${BASE_ENV.PATH}` },
  });
  assert.match(said, /^pass freeze/m);
});

Deno.test("claude ranks an issue, then drafts and reviews its pack", async () => {
  const bins = await INSTALL.claude();
  await using repo = gitRepo({ "value.txt": "1\n" });
  await using forge = new FakeForge().addRepo("acme/app");
  await using folder = scratch({ "home/.keep": "" });
  const { name } = forge.addIssue("acme/app", { title: "Too low" });
  const manifest = DRAFT["draft/crucible.toml"].replace(/^(backend|agent_cmd) .*\n/gm, "");
  await using model = fakeModel(({ prompt, results }) => {
    if (prompt.includes("| Tier |")) {
      return { text: 'Read it.\n```json\n{"tier": "T0", "rationale": "r"}\n```' };
    }
    if (prompt.includes("Review the pack")) return { text: 'Sound.\n{"verdict": "pass"}' };
    return results.length > 0 ? { text: "Done." } : { shell: drafting(manifest) };
  });
  const env = {
    ...{ ...forge.env, ...OFFLINE_ENV, HOME: folder.path("home") },
    ...{ ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: "sk-made-up-for-this-test" },
    PATH: [...bins, BASE_ENV.PATH].join(":"),
  };
  const run = async (...args) => {
    const { code, stdout, stderr } = await crucible([...args, "--issue", name, "--json"], {
      cwd: folder.dir,
      env,
    });
    assert.equal(code, 0, stdout + stderr);
    return JSON.parse(stdout);
  };
  const ranking = await run("rank-grounded", "--workspace", repo.dir);
  assert.deepEqual([ranking.tier, ranking.cost_usd > 0], ["T0", true]);
  const report = await run("scope", "--propose", "--repo", repo.dir, "--out", "pack");
  assert.deepEqual(report.rounds.map(({ kind, cost }) => [kind, cost > 0]), [["draft", true], [
    "review",
    true,
  ]]);
  assert.ok(!JSON.stringify(model.requests).includes(forge.token));
});
