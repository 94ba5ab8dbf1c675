/** What one `execute` may use, together with every module it loads. */
export interface Limits {
  /** A step is a call or a loop pass; other work counts in fractions of one. */
  steps: number;
  callDepth: number;
  /** An estimate of the values in use. */
  memoryBytes: number;
  /** All files together. */
  sourceBytes: number;
  /** Loaded files. */
  modules: number;
}

const MIB = 1024 * 1024;

export const DEFAULT_LIMITS: Readonly<Limits> = {
  steps: 10_000_000,
  callDepth: 64,
  memoryBytes: 128 * MIB,
  sourceBytes: 4 * MIB,
  modules: 256,
};

/** How deep source text or a value may nest. */
export const MAX_NESTING = 256;
/** The nesting of all calls in progress together, which is what fills the JavaScript stack. */
export const MAX_STACK = 1024;
export const MAX_STRING = 16 * MIB;
export const MAX_INT_BITS = 65_536;

/** Says that the source is too large, when `bytes` is over `limit`. */
export function sourceSizeProblem(bytes: number, limit: number): string | undefined {
  if (bytes > limit) return `too much source: ${bytes} bytes, and the limit is ${size(limit)}`;
}

export function size(bytes: number): string {
  return bytes % MIB === 0 ? `${bytes / MIB} MiB` : `${bytes} bytes`;
}
