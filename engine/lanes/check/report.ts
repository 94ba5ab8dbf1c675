import { userMessage } from "../../../dsl/errors.ts";

export interface Finding {
  level: "ok" | "warning" | "problem";
  text: string;
}

export interface CheckReport {
  /** There is no problem. Warnings do not count. */
  passed: boolean;
  /** What was found in order, and other facts worth knowing. */
  facts: string[];
  warnings: string[];
  problems: string[];
}

/** Collects findings, and hands each on as it is made. */
export class Findings {
  readonly #all: Finding[] = [];

  constructor(private readonly listener?: (finding: Finding) => void) {}

  add(level: Finding["level"], ...texts: string[]): void {
    for (const text of texts) {
      if (this.#all.some((known) => known.text === text)) continue;
      this.#all.push({ level, text });
      this.listener?.({ level, text });
    }
  }

  /** A step that refuses the pack becomes a problem, and gives nothing. */
  async attempt<T>(step: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await step();
    } catch (error) {
      this.add("problem", userMessage(error));
    }
  }

  report(): CheckReport {
    const of = (wanted: Finding["level"]) =>
      this.#all.flatMap(({ level, text }) => level === wanted ? text : []);
    const problems = of("problem");
    return { passed: problems.length === 0, facts: of("ok"), warnings: of("warning"), problems };
  }
}
