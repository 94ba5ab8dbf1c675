import assert from "node:assert/strict";
import { join } from "node:path";
import {
  admitImage,
  imageLabels,
  KNOWN_PREDICATES,
  parseCapabilityLabel,
} from "../../engine/remote/cluster/mod.ts";
import { crucible, git, gitRepo, ROOT, scratch } from "../support/mod.ts";
import { installBuildah } from "./support/images.ts";
import { startRegistry } from "./support/registry.ts";

/** The sandbox recipe without the steps that need a network. */
const SANDBOX = Deno.readTextFileSync(join(ROOT, "images/sandbox/Containerfile"))
  .replace(/^FROM .*/m, "FROM scratch").replace(/^RUN (.*\\\n)*.*/gm, "");

Deno.test("local builds, with buildah (as root only)", { ignore: Deno.uid() !== 0 }, async (t) => {
  await installBuildah();
  await using registry = await startRegistry({ login: true });
  const { address, authFile } = registry;
  await using repo = gitRepo({
    "base/Containerfile": SANDBOX,
    "app/Containerfile": "ARG BASE_DIGEST_REF\nFROM ${BASE_DIGEST_REF}\nCOPY main.txt /\n",
    "app/main.txt": "1",
    "broken/Containerfile": "FROM scratch\nCOPY absent /\n",
  });
  const declare = (name, more = "") =>
    `[build.${name}]\nbackend = "local"\nimage = "${address}/${name}"\n${more}\n` +
    `local = { containerfile = "${name}/Containerfile", context = "${name}" }\n`;
  await using folder = scratch({
    "crucible.toml":
      `[repo]\npath = "${repo.dir}"\n[agent]\n${declare("base")}${declare("broken")}` +
      declare("app", 'needs = ["base"]\nwatch.paths = ["app/**"]'),
  });
  folder.write({
    "storage.conf": `[storage]\ndriver = "vfs"\ngraphroot = "${folder.path("store")}"\nrunroot = "${
      folder.path("run")
    }"`,
  });
  const env = { CONTAINERS_STORAGE_CONF: folder.path("storage.conf"), BUILDAH_ISOLATION: "chroot" };
  const build = (...args) =>
    crucible(["build", ...args, "--authfile", authFile], { cwd: folder.dir, env });
  const base = await build("base", "--tag", "v1");

  await t.step(
    "stdout is the pinned reference, and the sandbox recipe's label admits each harness",
    async () => {
      assert.match(base.stdout, new RegExp(`^${address}/base@sha256:[0-9a-f]{64}\n$`), base.stderr);
      const capabilities = parseCapabilityLabel(
        await imageLabels(base.stdout.trim(), { env: {}, authFile }),
      );
      assert.deepEqual(
        Object.keys(capabilities.predicates).filter((name) => !KNOWN_PREDICATES.includes(name)),
        [],
      );
      for (const harness of ["claude", "codex", "opencode", "pi"]) {
        const needs = { harness, requires: { "agent.claude-code": ">=2" }, prefers: {} };
        assert.deepEqual(admitImage("base", capabilities, needs).problems, []);
      }
    },
  );

  await t.step("a dependent build runs again only when a watched file changes", async () => {
    async function buildAfter(files) {
      repo.write(files);
      git(repo.dir, "add", "-A");
      git(repo.dir, "commit", "--allow-empty", "-qm", "change");
      return await build(
        "app",
        `--context-ref=${repo.dir}@main`,
        `--dep=base=${base.stdout.trim()}`,
      );
    }
    const first = await buildAfter({});
    assert.equal(first.code, 0, first.stderr);
    const unwatched = await buildAfter({ "README": "more" });
    assert.match(unwatched.stderr, /nothing that "app" watches has changed/);
    assert.equal(unwatched.stdout, first.stdout);
    const watched = await buildAfter({ "app/main.txt": "2" });
    assert.deepEqual([watched.code, watched.stdout === first.stdout], [0, false]);
  });

  await t.step("a failed build prints no reference", async () => {
    const { code, stdout, stderr } = await build("broken");
    assert.match(stderr, /buildah build failed.*absent/);
    assert.deepEqual([code, stdout], [1, ""]);
  });
});
