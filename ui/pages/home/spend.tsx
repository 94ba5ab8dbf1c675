import type { VNode } from "preact";
import type { LedgerSummary } from "../../../controller/api/types.ts";
import { Meter, percent } from "../../../engine/views/components/basics.tsx";
import { Section, useData } from "../../kit/mod.ts";
import { dollars } from "../../../engine/base/text/format.ts";

const DAYS = 30;
const DAY_MS = 86_400_000;
const PLAYBOOKS_SHOWN = 6;

/** Nothing, until something has cost money. */
export function Spend({ version }: { version: unknown }): VNode | null {
  const { value } = useData("/ledger/summary", { days: DAYS }, { version });
  if (!value?.days.length) return null;
  const total = value.days.reduce((sum, { cost_usd }) => sum + cost_usd, 0);
  return (
    <div class="columns even">
      <Section
        title="Spend by day"
        actions={<span class="muted">{dollars(total)} in {DAYS} days</span>}
      >
        <Days days={value.days} />
      </Section>
      <Section title="Spend by playbook">
        <div class="bars">
          {value.playbooks.slice(0, PLAYBOOKS_SHOWN).map(({ playbook, cost_usd }) => (
            <div key={playbook} class="bars-row priced">
              <span>{playbook ?? "other work"}</span>
              <Meter value={cost_usd} max={total} label="Share of the spend" />
              <span class="number">{dollars(cost_usd)}</span>
            </div>
          ))}
        </div>
      </Section>
    </div>
  );
}

function Days({ days }: Pick<LedgerSummary, "days">): VNode {
  const costs = new Map(days.map(({ day, cost_usd }) => [day, cost_usd]));
  const most = Math.max(...costs.values());
  const dates = Array.from(
    { length: DAYS },
    (_, at) => new Date(Date.now() - (DAYS - 1 - at) * DAY_MS).toISOString().slice(0, 10),
  );
  return (
    <figure>
      <svg width="100%" height="96" role="img" aria-label={`At most ${dollars(most)} in a day`}>
        {dates.map((day, at) => {
          const cost = costs.get(day) ?? 0;
          const share = Math.max(0.02, cost / most);
          return (
            <rect
              key={day}
              class={cost > 0 ? "bar live" : "bar none"}
              x={percent(at / DAYS)}
              y={percent(1 - share)}
              width={percent(0.8 / DAYS)}
              height={percent(share)}
            >
              <title>{`${day}: ${dollars(cost)}`}</title>
            </rect>
          );
        })}
      </svg>
      <figcaption class="axis">
        <span>{dates[0]}</span>
        <span>today, in UTC</span>
      </figcaption>
    </figure>
  );
}
