// Text that the launcher supplied. It is opaque to the program, so it cannot lose its mark.

import { UserError } from "../errors.ts";
import { markExternal } from "../plan/external.ts";
import { HostValue, type Value } from "../starlark/mod.ts";

const MAX_PIECES = 100_000;

export const FORMATTED = "is formatted from a supplied parameter, which loses track of the " +
  "external part; join the pieces with + instead";

type Piece = string | ExternalText;

export class ExternalText extends HostValue {
  readonly type = "external text";

  private constructor(
    readonly text: string,
    /** Whether formatting has mixed the external part with the rest. */
    readonly formatted: boolean,
    /** The operands of `+`. With none, the whole text is external. */
    private readonly halves?: [Piece, Piece],
    private readonly pieces = 1,
  ) {
    super();
  }

  static of(text: string): ExternalText {
    return new ExternalText(text, false);
  }

  /** The text with each external span fenced. */
  fenced(): string {
    let fenced = "";
    const pending: Piece[] = [this];
    for (let piece = pending.pop(); piece !== undefined; piece = pending.pop()) {
      if (typeof piece === "string") fenced += piece;
      else if (piece.halves) pending.push(piece.halves[1], piece.halves[0]);
      else fenced += markExternal(piece.text);
    }
    return fenced;
  }

  override add(other: Value, side: "left" | "right"): Value | undefined {
    if (typeof other !== "string" && !(other instanceof ExternalText)) return undefined;
    const { text, formatted, pieces } = typeof other === "string" ? ExternalText.of(other) : other;
    if (this.pieces + pieces > MAX_PIECES) {
      throw new UserError(`external text may be joined from at most ${MAX_PIECES} pieces`);
    }
    return new ExternalText(
      side === "left" ? this.text + text : text + this.text,
      this.formatted || formatted,
      side === "left" ? [this, other] : [other, this],
      this.pieces + pieces,
    );
  }

  override derive(text: string): Value {
    return new ExternalText(text, true);
  }

  override attribute(name: string): never {
    throw new UserError(
      `cannot use .${name} on external text: a supplied parameter can only be compared, ` +
        "joined with +, and put in a prompt or a skill's args",
    );
  }

  override truth(): boolean {
    return this.text !== "";
  }

  override identity(): string {
    return this.text;
  }

  override textLength(): number {
    return this.text.length;
  }

  override str(): string {
    return this.text;
  }

  override repr(): string {
    return JSON.stringify(this.text);
  }
}
