// A few lines at the foot of a terminal that follow a run, under whatever is printed for good.

import type { JournalEvent } from "../../journal/events.ts";
import { emptyState, type RunState } from "../../journal/state.ts";
import { resultRole } from "../flow/research.ts";
import { ROLES } from "../flow/wording.ts";
import { drawFrame } from "./frame.ts";
import { paint, wrapped } from "./line.ts";

const REFRESH_MS = 100;
const MIN_ROWS = 12;
/** Where a row's note begins. */
const NOTE_COLUMN = 34;
/** From the second column, since tmux takes an erase from the top left as a page to keep. */
const ERASE_BELOW = "\r\x1b[2K\x1b[C\x1b[J\r";
/** While drawing, the cursor is hidden and lines do not wrap. Both are put back in the same write. */
const [BEGIN, END] = ["\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h"];

export interface Terminal {
  write(text: string): void;
  size(): { columns: number; rows: number };
  colour: boolean;
}

/**
 * The cursor rests on a blank line above the frame, so the frame is always "everything below it",
 * however a resize has rewrapped it, and no mode is left set if the process is killed.
 */
export class LiveView implements Disposable {
  readonly #terminal: Terminal;
  readonly #timer: ReturnType<typeof setInterval>;
  readonly #output = new Map<string, string>();
  #state = emptyState();
  #drawn = false;

  constructor(terminal: Terminal, { signal }: { signal?: AbortSignal } = {}) {
    this.#terminal = terminal;
    this.#timer = setInterval(() => this.#draw(signal?.aborted), REFRESH_MS);
  }

  update(event: JournalEvent, state: RunState): void {
    this.#state = state;
    if (event.kind === "task_result") this.#output.delete(event.task);
  }

  /** Shows `line` beside the step that printed it, until its next one. */
  showOutput(task: string, line: string): void {
    if (line.trim()) this.#output.set(task, line);
  }

  /** Call before printing. The frame comes back under what was printed. */
  erase(): void {
    if (this.#drawn) this.#terminal.write(ERASE_BELOW);
    this.#drawn = false;
  }

  /** A loop's line for an event, wrapped at words. A row takes the colour of its decision. */
  dress(line: string, { kind }: JournalEvent): string {
    const { columns } = this.#terminal.size();
    if (kind !== "row") return wrapped(line, columns, 2);
    const text = wrapped(line, columns, columns >= 2 * NOTE_COLUMN ? NOTE_COLUMN : 2);
    const { tone } = ROLES[resultRole(this.#state.loop.rows.at(-1)!)];
    if (!this.#terminal.colour || tone === "live") return text;
    return paint(text, tone === "good" ? tone : "plain");
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
    // Also clears an echoed ^C.
    this.#terminal.write(ERASE_BELOW);
  }

  #draw(stopping?: boolean): void {
    const { columns, rows } = this.#terminal.size();
    const lines = drawFrame(this.#state, {
      columns: columns - 1,
      rows: Math.max(0, Math.min(rows - 2, Math.max(MIN_ROWS, rows >> 1))),
      now: Date.now(),
      colour: this.#terminal.colour,
      output: this.#output,
      stopping,
    });
    if (lines.length === 0) return this.erase();
    const body = lines.map((line) => `\r\n\x1b[2K${line}`).join("");
    this.#terminal.write(`${BEGIN}\r\x1b[2K${body}\x1b[J\r\x1b[${lines.length}A${END}`);
    this.#drawn = true;
  }
}
