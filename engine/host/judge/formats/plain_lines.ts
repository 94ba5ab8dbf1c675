// Output as a terminal would leave it on the screen.

const ESC = "\x1b";
/** A control sequence, a title or link, any other escape, or a character that moves the cursor. */
const CONTROL = new RegExp(
  `${ESC}\\[([0-?]*)[ -/]*([@-~])|${ESC}\\][^\x07${ESC}\n]*(?:\x07|${ESC}\\\\)?|` +
    `${ESC}[ -/]*[0-~]|[\n\r\b\x07\uFEFF]`,
  "g",
);

/**
 * Colour, cursor codes, progress that was drawn over and byte-order marks are gone. Unlike on a
 * terminal, text written over a line replaces all of it, so no stub of a longer one is left.
 */
export function plainLines(text: string): string[] {
  const lines = [""];
  let row = 0;
  /** What the next text does to the cursor's line. */
  let next: "append" | "replace" | "break" = "append";
  let [end, colourEnd] = [0, -1];

  const moveTo = (target: number) => {
    row = Math.max(0, Math.min(target, lines.length));
    lines[row] ??= "";
    next = "replace";
  };
  const write = (piece: string) => {
    if (!piece) return;
    if (next === "break") moveTo(row + 1);
    lines[row] = next === "replace" ? piece : lines[row] + piece;
    next = "append";
  };

  for (const { 0: control, 1: argument, 2: command, index } of text.matchAll(CONTROL)) {
    write(text.slice(end, index));
    end = index + control.length;
    const count = parseInt(argument) || 0;
    switch (command ?? control) {
      case "\n":
      case "B":
      case "E":
        moveTo(row + 1);
        break;
      case "A":
      case "F":
        moveTo(row - (count || 1));
        break;
      case "\r":
      case "G":
        moveTo(row);
        break;
      case "\b":
      case "D":
        lines[row] = lines[row].slice(0, -(count || 1));
        break;
      case "m":
        colourEnd = end;
        break;
      case "J":
      case "K":
        if (command === "J" && count === 0) lines.length = row + 1;
        if ((next as string) === "replace" || (command === "K" && count > 0)) lines[row] = "";
        // grep and GCC follow every colour with an erase, in the middle of a line.
        else if (index !== colourEnd && lines[row]) next = "break";
    }
  }
  write(text.slice(end));
  if (lines.at(-1) === "") lines.pop();
  return lines;
}
