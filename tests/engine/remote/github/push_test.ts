import assert from "node:assert/strict";
import { pushBranches } from "../../../../engine/remote/github/pulls.ts";
import { git, gitRepo } from "../../../support/mod.ts";

Deno.test("a push keeps the Git settings of the environment beside its token", async () => {
  await using source = gitRepo();
  await using mirror = gitRepo();
  const url = source.path("reached-only-through-its-mirror");
  const env = {
    PATH: Deno.env.get("PATH"),
    GITHUB_TOKEN: "made-up",
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: `url.${mirror.dir}.insteadOf`,
    GIT_CONFIG_VALUE_0: url,
  };
  const head = git(source.dir, "rev-parse", "HEAD");
  const { signal } = new AbortController();
  await pushBranches({ gitDir: source.path(".git"), url }, { result: head }, { env, signal });
  assert.equal(git(mirror.dir, "rev-parse", "result"), head);
});
