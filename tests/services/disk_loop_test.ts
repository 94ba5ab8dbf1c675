// A loop on a real full file system: a small tmpfs, in a mount namespace of the test's own.

import assert from "node:assert/strict";
import { shellQuote } from "../../engine/base/text/format.ts";
import { pack, SCORE } from "../engine/lanes/research/support.ts";
import { CRUCIBLE, scratch } from "../support/mod.ts";
import { sh } from "./support/install.ts";

const BOTH_KEPT = "iter 2: keep (score = 2)\niter 1: keep (score = 1)";

/** Runs two iterations on a tmpfs, and follows each `--resume` hint once `filler` is removed. */
async function onTmpfs({ before = "true", judge = SCORE }) {
  await using p = pack({
    agent: "head -c 20000 /dev/urandom >bulk$CRUCIBLE_ITERATION && echo $CRUCIBLE_ITERATION >value",
    judge,
  });
  await using folder = scratch({ "disk/.keep": "" });
  const run = `${CRUCIBLE.map(shellQuote).join(" ")} --manifest crucible.toml --iterations 2`;
  const script = `
    mount -t tmpfs -o size=4m tmpfs disk && cp -R "$PACK"/* disk && cd disk && ${before} || exit
    ${run} >../said 2>../errors
    for try in 1 2 3 4 5; do
      grep -q -i -e 'disk is full' -e 'no space left' ../errors || break
      cat ../errors >>../stops
      rm -f filler
      ${run} $(grep -q -e --resume ../errors && echo --resume) >>../said 2>../errors
    done
    git -C workspace log --format=%s --grep keep`;
  const history = await sh(["unshare", Deno.uid() === 0 ? "-m" : "-rm", "sh", "-c", script], {
    cwd: folder.dir,
    env: p.env,
    clearEnv: true,
  });
  const stops = folder.exists("stops") ? folder.read("stops") : "";
  return { history, stops, said: folder.read("said") + stops + folder.read("errors") };
}

/** A judge that, for the first candidate, fills the disk through `file` and fails. */
const filling = (file, also = "true") =>
  `if grep -q 1 value && ${also}; then cat /dev/zero >${file} 2>/dev/null; exit 1; fi; ${SCORE}`;

Deno.test("R4: wherever the disk fills up, a loop says so, and ends whole once there is room", async () => {
  let stopped = 0;
  for (let free = 0;; free += Number(Deno.env.get("DISK_STEP_KB") ?? 36)) {
    const { history, stops, said } = await onTmpfs({
      before:
        `head -c $(( ($(df -k --output=avail . | tail -1) - ${free}) * 1024 )) /dev/zero >filler`,
    });
    assert.equal(history, BOTH_KEPT, `${free} KiB: ${said}`);
    assert.doesNotMatch(said, /hit a bug/);
    if (!stops) break;
    stopped++;
  }
  assert(stopped > 3);
});

Deno.test("R4: a judge that fails on a disk that something else filled is asked again", async () => {
  const { history, stops, said } = await onTmpfs({
    judge: filling("../filler", 'mkdir "$PACK/once" 2>/dev/null'),
  });
  assert.equal(history, BOTH_KEPT, said);
  assert.match(stops, /measure failed and the disk is full.*--resume/);
});

Deno.test("a candidate that fills the workspace is discarded, and the loop goes on", async () => {
  const { history, stops, said } = await onTmpfs({ judge: filling("junk") });
  assert.deepEqual([history, stops], ["iter 2: keep (score = 2)", ""], said);
});
