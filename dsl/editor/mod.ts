// What an editor asks of a workflow's source, in no protocol's terms. An offset counts in text
// that has no byte-order mark and only `\n` for line endings.

export { current, signatureLine } from "./describe.ts";
export { diagnose, type Problem } from "./diagnostics.ts";
export { attempt, type Buffer } from "./document.ts";
export { explain } from "./explain.ts";
export { complete, signatureAt } from "./typing.ts";
