// agent-sessions.json: the harness's conversation after each turn of each session. The journal says
// how many turns are finished, so a turn that runs again after a crash finds the same conversation.

import { tryParseJson } from "../../../dsl/json.ts";
import { textIfAny } from "../../base/files.ts";
import type { Tokens } from "../../journal/agent_events.ts";

export interface Conversation {
  harness: string;
  /** The harness's own session id. */
  id: string;
  /** Ours, known before the harness has chosen one. */
  key: string;
  /** Harnesses resume a conversation only in the folder where it began. */
  dir: string;
  /** Running totals, for a harness that reports them in place of one turn's usage. */
  totals?: Partial<Tokens> & { usd?: number };
}

interface SessionTurn {
  name: string;
  turn: number;
}

type Entry = SessionTurn & { conversation: Conversation };

/** A session's newest entries are enough to go back over a crash. */
const ENTRIES_KEPT = 8;

export class SessionStore {
  #entries: Entry[] | undefined;

  constructor(private readonly path: string) {}

  /** The conversation that this turn carries on, if any. */
  before({ name, turn }: SessionTurn): Conversation | undefined {
    const entries = this.#load().filter((entry) => entry.name === name);
    const id = entries.findLast((entry) => entry.turn < turn)?.conversation.id;
    // The newest entry has the totals that include an attempt the journal never saw finish.
    return entries.findLast((entry) => entry.conversation.id === id)?.conversation;
  }

  save({ name, turn }: SessionTurn, conversation: Conversation): void {
    this.#entries = [
      ...this.#load().filter((entry) =>
        entry.name !== name || (entry.turn < turn && entry.turn > turn - ENTRIES_KEPT)
      ),
      { name, turn, conversation },
    ];
    Deno.writeTextFileSync(`${this.path}.tmp`, JSON.stringify(this.#entries), { mode: 0o600 });
    Deno.renameSync(`${this.path}.tmp`, this.path);
  }

  #load(): Entry[] {
    // A file that a power loss tore starts the sessions again, and the run goes on.
    const stored: unknown = this.#entries ?? tryParseJson(textIfAny(this.path));
    return this.#entries = Array.isArray(stored) ? stored : [];
  }
}
