import type { VNode } from "preact";

/** A description or a goal, whose `quoted words` are code. */
export function Prose({ text }: { text: string }): VNode {
  const pieces = text.split(/`([^`]+)`/);
  return <>{pieces.map((piece, at) => at % 2 ? <code key={at}>{piece}</code> : piece)}</>;
}
