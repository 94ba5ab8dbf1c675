// `profile_cmd`: where the parent spends its time, for the prompt.

import { benchCall, type Loop, loopDeadline, ownStep } from "../context.ts";

/** Runs between measurements, once for a tree. A failure is only something else to show. */
export async function profile(loop: Loop, tree: string): Promise<void> {
  const { run: { manifest, journal, workspace }, rig: { bench, stage }, state, world } = loop;
  if (!manifest.judge?.profile_cmd || state.profiles.has(tree)) return;
  if (stage.place === "workspace") await world.lend("a profile", tree);
  const call = benchCall(loop, ownStep(loop, "profile"), loopDeadline(loop));
  const text = await bench.profile(tree, { ...call, rival: await workspace.treeOf() });
  await world.restore();
  journal.append({ kind: "profiled", tree, text });
}
