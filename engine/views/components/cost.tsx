import type { VNode } from "preact";
import type { Flow } from "../flow/types.ts";
import { Meter } from "./basics.tsx";
import { dollars } from "../../base/text/format.ts";

const SHOWN = 10;
/** Less than this is rounding. */
const NOTHING_USD = 1e-6;

/** Where the money went, by task, dearest first. */
export function CostBreakdown({ flow }: { flow: Flow }): VNode {
  const byName = Map.groupBy(flow.graphs.flatMap(({ tasks }) => tasks), ({ name }) => name);
  const costs = [...byName]
    .map(([name, tasks]) => ({ name, usd: tasks.reduce((sum, task) => sum + task.cost_usd, 0) }))
    .sort((a, b) => b.usd - a.usd).slice(0, SHOWN);
  const rest = costs.reduce((left, { usd }) => left - usd, flow.spent_usd);
  const rows = [...costs, { name: "everything else", usd: rest }].filter(({ usd }) =>
    usd > NOTHING_USD
  );
  return (
    <div class="bars">
      {rows.map(({ name, usd }, at) => (
        <div key={at} class="bars-row priced">
          <span title={name}>{name}</span>
          <Meter value={usd} max={flow.spent_usd} label={`Share of ${name}`} />
          <span class="number">{dollars(usd)}</span>
        </div>
      ))}
      {flow.cost_unknown
        ? <p class="muted">Some turns could not be priced, so the true cost is higher.</p>
        : rows.length === 0 && <p class="muted">Nothing was spent.</p>}
    </div>
  );
}
