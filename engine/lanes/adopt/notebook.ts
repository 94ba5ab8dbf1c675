// What a long `adopt` has found out so far. Its searches are functions of these answers alone, so
// running the command again is how it resumes.

import { dirname } from "node:path";
import { tryParseJson } from "../../../dsl/json.ts";
import { remove, textAt } from "../../host/workspace/files.ts";

export class Notebook {
  readonly #answers = new Map<string, unknown>();

  /** Without a file it lasts as long as the process. */
  constructor(readonly file?: string) {
    for (const line of (file && textAt(file) || "").split("\n")) {
      const entry = tryParseJson(line);
      if (Array.isArray(entry)) this.#answers.set(String(entry[0]), entry[1]);
    }
  }

  get isEmpty(): boolean {
    return this.#answers.size === 0;
  }

  get<T>(question: string): T | undefined {
    return this.#answers.get(question) as T | undefined;
  }

  set(question: string, answer: unknown): void {
    this.#answers.set(question, answer);
    if (!this.file) return;
    Deno.mkdirSync(dirname(this.file), { recursive: true });
    // The line end comes first, which closes a line that a crash cut short.
    Deno.writeTextFileSync(this.file, `\n${JSON.stringify([question, answer])}`, { append: true });
  }

  async recall<T>(question: string, findOut: () => Promise<T>): Promise<T> {
    if (!this.#answers.has(question)) this.set(question, await findOut());
    return this.get<T>(question)!;
  }

  forget(): void {
    this.#answers.clear();
    if (this.file) remove(this.file);
  }
}
