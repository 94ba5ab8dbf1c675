import assert from "node:assert/strict";
import { pipelineSettings } from "../../../controller/pipeline/settings.ts";

function read(settings, targets = ["local"]) {
  const named = Object.entries({ AUTORESEARCH: "true", ...settings });
  const env = Object.fromEntries(named.map(([name, value]) => [`CONTROLLER_${name}`, value]));
  return pipelineSettings({ config: { env }, executors: targets.map((target) => ({ target })) });
}

Deno.test("a wrong setting of the pipeline is named, with what is wrong", () => {
  for (
    const [settings, message] of [
      [{ AUTORESEARCH: "yes" }, /CONTROLLER_AUTORESEARCH: "yes" is not one of true, false/],
      [{ WATCHED_REPOS: "acme/app, acme" }, /CONTROLLER_WATCHED_REPOS: .*OWNER\/REPO, not "acme"/],
      [{ PR_REPO_MAP: "acme/app" }, /CONTROLLER_PR_REPO_MAP: .*REPO=FORK/],
      [{ ALLOWED_TIERS: "t0,n" }, /CONTROLLER_ALLOWED_TIERS: "N"/],
      [{ PER_RECONCILE_COST_USD: "0" }, /must be above 0/],
      [
        { SCOPE_EXECUTOR: "pod" },
        /CONTROLLER_SCOPE_EXECUTOR: there is no target "pod", only local/,
      ],
      [{ PACK_REPO: "acme/packs" }, /needs CONTROLLER_APPROVERS/],
    ]
  ) assert.throws(() => read(settings), message);
});

Deno.test("turns go to the default target, unless a setting names another", () => {
  const targets = (settings) =>
    Object.values(read(settings, ["hub", "local"]).executors).map((executor) => executor?.target);
  assert.deepEqual(targets({}), ["hub", "hub", "hub"]);
  assert.deepEqual(targets({ SCOPE_EXECUTOR: "local", GROUNDED_EXECUTOR: "pod" }), [
    ...["local", "hub", "local"],
  ]);
  assert.deepEqual(targets({ SCOPE_EXECUTOR: "disabled" }), ["hub", undefined, undefined]);
});
