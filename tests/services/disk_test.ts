// Real full and read-only file systems: a small tmpfs, in a mount namespace of the test's own.

import assert from "node:assert/strict";
import { shellQuote } from "../../engine/base/text/format.ts";
import { CRUCIBLE } from "../support/cli.ts";
import { BASE_ENV, scratch } from "../support/mod.ts";
import { sh } from "./support/install.ts";
import { under, userFolder } from "./support/users.ts";

const PACK = {
  "crucible.toml": '[agent]\nbackend = "command"\nagent_cmd = "true"\n',
  "workflow.star": `
bulk = "head -c 20000 /dev/urandom >%s 2>/dev/null && echo done"
a = command(name = "a", run = bulk % "a", emits_files = ["a"])
b = command(name = "b", run = "$HOOK; " + bulk % "b", depends_on = [a], emits_files = ["b"], isolated = True)
c = command(name = "c", run = "cp inputs/b/b c && cmp a inputs/a/a", depends_on = [b])
workflow(type = "playbook", tasks = [a, b, c])
`,
};
const HISTORY = "task c\ntask a\nautoresearch: baseline workspace";

/** Runs `before`, the pack, then `mend` and the pack again, on a tmpfs that holds the pack. */
async function onTmpfs({ before = "true", hook = "true", mend }) {
  await using folder = scratch({ ...under("pack", PACK), "disk/.keep": "", "hook.sh": hook });
  const run = `${CRUCIBLE.map(shellQuote).join(" ")} plan run`;
  const script = `
    mount -t tmpfs -o size=4m tmpfs disk && cp pack/* disk && cd disk && ${before} || exit
    HOOK='sh ${folder.path("hook.sh")}' ${run} >../first 2>&1; echo $? >../code
    ${mend} || exit
    HOOK=true ${run} $(grep -o -m1 -e --resume ../first) >../second 2>&1 || { cat ../first ../second >&2; exit 1; }
    git -C workspace fsck --no-dangling >&2 && git -C workspace log --format=%s`;
  const unshare = ["unshare", Deno.uid() === 0 ? "-m" : "-rm"];
  const env = { ...BASE_ENV, DISK: folder.path("disk") };
  const history = await sh([...unshare, "sh", "-c", script], {
    cwd: folder.dir,
    env,
    clearEnv: true,
  });
  return { history, code: Number(folder.read("code")), said: folder.read("first") };
}

Deno.test("R4: wherever the disk fills up, the run stops, says why, and ends whole once there is room", async () => {
  let stops = 0;
  for (let free = 0;; free += Number(Deno.env.get("DISK_STEP_KB") ?? 28)) {
    const { history, code, said } = await onTmpfs({
      before:
        `head -c $(( ($(df -k --output=avail . | tail -1) - ${free}) * 1024 )) /dev/zero >filler`,
      mend:
        `{ test $(cat ../code) != 0 || { git -C workspace log --format=%s; exit; }; } && rm filler`,
    });
    assert.equal(history, HISTORY, `${free} KiB: ${said}`);
    if (code === 0) break;
    assert.equal(code, 1, `${free} KiB: ${said}`);
    assert.match(said.trimEnd().split("\n").at(-1), /no space left|disk is full/i);
    assert.doesNotMatch(said, /hit a bug/);
    stops++;
  }
  assert(stops > 5);
});

Deno.test("R4: a task that fails on a full disk is not settled, and runs again", async () => {
  const { history, code, said } = await onTmpfs({
    hook: 'cat /dev/zero >"$DISK/filler" 2>/dev/null',
    mend: "rm filler",
  });
  assert.deepEqual([code, history], [1, HISTORY], said);
  assert.match(said, /b failed and the disk is full.*--resume/);
});

Deno.test("R4: a read-only state folder is refused before anything runs", async () => {
  const { history, code, said } = await onTmpfs({
    before: "mkdir state && mount -t tmpfs -o ro tmpfs state",
    mend: "test ! -e workspace && umount state",
  });
  assert.deepEqual([code, history], [1, HISTORY]);
  assert.match(said, /cannot write to the state folder .*Read-only file system.*--state-dir/);
});

Deno.test("R4: an ordinary user whose state folder is closed mid-run resumes once it is open", async () => {
  const close =
    "#!/bin/sh\ntest -e $HOME/closed || { touch $HOME/closed; chmod -R a-w $HOME/../pack/state/files; }\n";
  await using folder = await userFolder("an ordinary user", {
    ...under("pack", PACK),
    "home/close": close,
  }, { env: { HOOK: "eval $HOME/close" } });
  const stopped = await folder.run("plan", "run");
  assert.equal(stopped.code, 1, stopped.output);
  assert.match(stopped.output, /permission was denied.*--resume/);
  await sh(["chmod", "-R", "u+w", folder.path("pack/state")]);
  const resumed = await folder.run("plan", "run", "--resume");
  assert.equal(resumed.code, 0, resumed.output);
});
