import assert from "node:assert/strict";
import { checkBuild, parseContextRef, runBuild } from "../../../../engine/remote/builds/mod.ts";
import { loadManifest } from "../../../../engine/pack/manifest/mod.ts";
import { serveActions, WORKFLOW } from "../../../support/fake_actions.ts";
import { FakeGitHub } from "../../../support/fake_github.ts";
import { scratch } from "../../../support/mod.ts";

const DIGEST = `sha256:${"b".repeat(64)}`;
const BASE = `r.example/base@${DIGEST}`;
const INPUTS =
  `id = "{{ correlation_id }}", target = "{{image}}:{{ tag }}@{{ sha }}", base = "{{ builds.base.digest_ref }}"`;

async function setUp({ inputs = INPUTS, more = "", timeout = "30m" } = {}) {
  const api = new FakeGitHub().on(
    "HEAD /v2/app/manifests/:tag",
    () => new Response(null, { headers: { "docker-content-digest": DIGEST } }),
  );
  const image = `${new URL(api.url).host}/app`;
  await using folder = scratch({
    "crucible.toml": `[agent]
[build.base]
backend = "local"
image = "r.example/base"
local.containerfile = "Containerfile"
[build.app]
backend = "github-actions"
image = "${image}"
needs = ["base"]
timeout = "${timeout}"
github = { repo = "acme/ci", workflow = "image.yml", inputs = { ${inputs} }${more} }`,
  });
  const manifest = await loadManifest(folder.path("crucible.toml"));
  const options = {
    env: api.env,
    deps: { base: BASE },
    contextRef: "https://h.example/app@v2",
    note() {},
  };
  return {
    api,
    image,
    build: (name = "app", more = {}) => runBuild(manifest, name, { ...options, ...more }),
    check: () => checkBuild(manifest, "app", options),
    [Symbol.asyncDispose]: () => api[Symbol.asyncDispose](),
  };
}

Deno.test("a context's last @ starts a ref unless the rest is part of the URL", () => {
  assert.deepEqual(
    ["https://h/a@v1", "git@h:a/b", "git@h:a@main", "ssh://git@h/a"].map(parseContextRef),
    [
      { url: "https://h/a", ref: "v1" },
      { url: "git@h:a/b", ref: "main" },
      { url: "git@h:a", ref: "main" },
      { url: "ssh://git@h/a", ref: "main" },
    ],
  );
});

Deno.test("a workflow is dispatched once, and its run is found among others", async () => {
  await using it = await setUp();
  const sent = [];
  const runs = serveActions(it.api, (inputs) => sent.push(inputs) && "success", { crowd: 2 });
  it.api.failOnce(503, /runs\/\d/);
  assert.equal(await it.build("app", { tag: "v9" }), `${it.image}@${DIGEST}`);
  assert.deepEqual(sent, [{ id: sent[0].id, target: `${it.image}:v9@v2`, base: BASE }]);
  assert.deepEqual(runs.filter(({ conclusion }) => conclusion).map((run) => run.display_title), [
    `Image ${sent[0].id}`,
  ]);
});

Deno.test("a dispatch window finds a lone run, reports its failure, and refuses to guess", async () => {
  await using it = await setUp({ more: ', outputs.correlation = "dispatch-window"' });
  serveActions(it.api, () => "failure");
  await assert.rejects(it.build(), /\/runs\/2 ended in failure/);
  serveActions(it.api, () => "success", { crowd: 1 });
  await assert.rejects(it.build(), /2 runs of image.yml started together/);
});

Deno.test("an interrupted build cancels its run", async () => {
  await using it = await setUp();
  const interrupt = new AbortController();
  const runs = serveActions(it.api, () => interrupt.abort());
  await assert.rejects(it.build("app", { signal: interrupt.signal }));
  assert.equal(runs[0].conclusion, "cancelled");
});

Deno.test("a build that outlasts its timeout says so", async () => {
  await using it = await setUp({ timeout: "0.1s" });
  serveActions(it.api, () => undefined);
  await assert.rejects(it.build(), /"app" passed its timeout of 0.1s/);
});

Deno.test("inputs that do not fit the workflow are all named, and nothing is dispatched", async () => {
  await using it = await setUp({ inputs: 'id = "fixed", tagret = "x"' });
  serveActions(it.api, () => "success");
  const all =
    /no input "tagret"; did you mean "target"\?\n.*requires the input "target"\n.*run-name/;
  await assert.rejects(it.check(), all);
  await assert.rejects(it.build(), all);
  serveActions(it.api, () => "success", {
    workflow: WORKFLOW.replace("workflow_dispatch", "workflow_call"),
  });
  await assert.rejects(it.check(), /no workflow_dispatch trigger/);
  assert.ok(it.api.calls.every(({ method }) => method === "GET"));
});

Deno.test("a build that cannot start says what is missing", async () => {
  await using it = await setUp();
  await assert.rejects(it.build("ap"), /it declares base, app; did you mean "app"/);
  await assert.rejects(
    it.build("app", { deps: { base: "r.example/base:1" } }),
    /--dep base=IMAGE@sha256/,
  );
  await assert.rejects(it.build("app", { deps: { bsae: BASE } }), /does not need "bsae"/);
  await assert.rejects(it.build("app", { contextRef: undefined }), /give --context-ref/);
  await assert.rejects(it.build("app", { tag: "a b" }), /a tag is/);
  await assert.rejects(it.build("app", { env: { PATH: "/nonexistent" } }), /needs GITHUB_TOKEN/);
  await assert.rejects(
    it.build("base", { deps: {}, contextRef: undefined }),
    /needs buildah, podman or docker/,
  );
  assert.deepEqual(it.api.calls, []);
});
