// `optimize --dry-run`: one look at the baseline, in a folder that is thrown away.

import { objectOf } from "../../dsl/json.ts";
import { figure, printable } from "../base/text/format.ts";
import { calibrate } from "../host/judge/calibrate.ts";
import { metricText, scaleText } from "../journal/metric_text.ts";
import { throwawayPack, throwawayRig } from "../lanes/check/throwaway.ts";
import { print, printJson, printNote } from "./output.ts";

export async function dryRun(
  manifestText: string,
  { json, place, signal }: { json?: boolean; place?(packDir: string): void; signal: AbortSignal },
): Promise<void> {
  using pack = await throwawayPack(manifestText);
  place?.(pack.manifest.packDir);
  const env = Deno.env.toObject();
  await using rig = await throwawayRig(pack.manifest, { env, note: printNote, signal });
  const { readings: [{ score, metrics = {} }], direction, scale } = await calibrate(rig, {
    glance: true,
    tie: "no turn is taken",
    signal,
  });
  if (json) {
    const all = Object.entries(metrics).map(([name, { value, unit, better }]) =>
      [name, { value, unit, better: better ?? direction }] as const
    );
    const protect = rig.fence.protect;
    return printJson({
      metrics: objectOf(all),
      score: { value: score, better: direction },
      protect,
    });
  }
  for (const [name, metric] of Object.entries(metrics)) {
    print(printable(`  ${name}: ${metricText(metric)}`));
  }
  print(
    printable(`baseline: ${figure(score)}; ${scale ? scaleText(scale) : `${direction} is better`}`),
  );
}
