// The fold keeps only an agent's latest event. This gathers the end of each step's transcript.

import type { AgentEvent } from "../../journal/agent_events.ts";
import type { JournalEvent, StepId } from "../../journal/events.ts";
import { stepId } from "./graph.ts";

export class Transcripts {
  readonly #steps = new Map<string, { events: AgentEvent[]; total: number }>();
  readonly #limit: number;

  constructor(eventsPerStep = 200) {
    this.#limit = eventsPerStep;
  }

  add(event: JournalEvent): void {
    if (event.kind !== "agent" || event.task === undefined || event.event.kind === "tokens") return;
    const id = stepId(event as StepId, event.task);
    const step = this.#steps.get(id) ?? { events: [], total: 0 };
    this.#steps.set(id, step);
    step.total++;
    if (step.events.push(event.event) > 2 * this.#limit) step.events.splice(0, this.#limit);
  }

  of(step: StepId): AgentEvent[] | undefined {
    const found = this.#steps.get(stepId(step, step.task));
    if (!found) return;
    const events = found.events.slice(-this.#limit);
    const dropped = found.total - events.length;
    const remark: AgentEvent = {
      kind: "log",
      text: `${dropped} earlier events are in the journal`,
    };
    return dropped > 0 ? [remark, ...events] : events;
  }
}
