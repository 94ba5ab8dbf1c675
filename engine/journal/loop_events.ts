// The events that only a research loop writes.

export type LoopEvent = { kind: "phase"; phase: string; iter: number };
