// A run's journal, streamed into the engine's own reducer.

import { useEffect, useMemo } from "preact/hooks";
import type { Run } from "../../../controller/api/types.ts";
import { parseEvent } from "../../../engine/journal/events.ts";
import { emptyState, reduce } from "../../../engine/journal/state.ts";
import { Transcripts } from "../../../engine/views/flow/transcripts.ts";
import type { Flow } from "../../../engine/views/flow/types.ts";
import { type Message, streamMessages } from "../../kit/event_stream.ts";
import { type ApiFailure, apiUrl, asFailure } from "../../kit/mod.ts";
import { Store, useStore } from "../../kit/store.ts";
import { backoff, pause, visible } from "../../kit/waiting.ts";

const REDRAW_MS = 200;
const TRANSCRIPT_EVENTS = 500;

/** What every part of a run's page is drawn from. */
export interface RunView {
  run: Run;
  flow: Flow;
  feed: Feed;
  /** Whether the reader may launch its playbook, and so rerun it. */
  mayLaunch?: boolean;
}

export class Feed {
  readonly state = emptyState();
  readonly transcripts = new Transcripts(TRANSCRIPT_EVENTS);
  /** Counts the redraws. `state` changes in place. */
  readonly version = new Store(0);
  /** Absent until the journal so far has been read. */
  run?: Run;
  refusal?: ApiFailure;
  #ended = false;
  #after?: number;
  #redraw?: ReturnType<typeof setTimeout>;

  constructor(readonly id: string) {}

  /** Until the run ends. After a break it goes on from the last event it saw. */
  async follow(signal: AbortSignal): Promise<void> {
    for (let failures = 0; !signal.aborted && !this.#ended; failures++) {
      try {
        const live = apiUrl("/runs/{id}/live", { id: this.id, after: this.#after });
        for await (const messages of streamMessages(live, signal)) {
          failures = 0;
          for (const message of messages) this.#take(message);
          if (this.run) this.#changed();
        }
      } catch (error) {
        if (!asFailure(error).isPassing) {
          this.refusal = asFailure(error);
          return this.#changed();
        }
      }
      await pause(backoff(failures), signal);
    }
  }

  #take({ id, event: kind, data }: Message): void {
    if (kind) {
      this.run = JSON.parse(data);
      this.#ended = kind === "end";
      return;
    }
    this.#after = Number(id);
    const event = parseEvent(data);
    if (!event) return;
    try {
      reduce(this.state, event);
      this.transcripts.add(event);
    } catch {
      // A task can write to its run's journal, and one bad line must not hide the rest.
    }
  }

  #changed(): void {
    this.#redraw ??= setTimeout(() => {
      this.#redraw = undefined;
      this.version.set(this.version.value + 1);
    }, this.version.value === 0 ? 0 : REDRAW_MS);
  }
}

/** A hidden tab lets go of its stream: a browser allows only six connections to a host. */
export function useFeed(id: string): Feed {
  const feed = useMemo(() => new Feed(id), [id]);
  const inView = useStore(visible);
  useStore(feed.version);
  useEffect(() => {
    const stop = new AbortController();
    if (inView) feed.follow(stop.signal);
    return () => stop.abort();
  }, [feed, inView]);
  return feed;
}
