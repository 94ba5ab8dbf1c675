import { type Location, SourceError } from "../../errors.ts";

/** A stretch of `Source.text`, as offsets; `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** A file's text without its byte-order mark, and with every line ending turned into `\n`. */
export class Source {
  readonly text: string;
  #lineStarts?: number[];

  constructor(readonly file: string, text: string) {
    this.text = text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  }

  get bytes(): number {
    return new TextEncoder().encode(this.text).length;
  }

  locate({ start, end }: Span): Location {
    const starts = this.#lineStarts ??= lineStarts(this.text);
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (starts[middle] <= start) low = middle;
      else high = middle - 1;
    }
    return { file: this.file, line: low + 1, column: start - starts[low] + 1, length: end - start };
  }

  error(reason: string, span: Span, trailer?: string[]): SourceError {
    return new SourceError(reason, this.locate(span), this.text, trailer);
  }
}

function lineStarts(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) starts.push(at + 1);
  return starts;
}
