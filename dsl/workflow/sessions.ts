import { UserError } from "../errors.ts";
import { quote } from "../plan/rule_error.ts";
import { sessionNameProblem } from "../plan/rules/sessions.ts";
import type { Call, Site } from "../starlark/mod.ts";
import { didYouMean } from "../suggest.ts";
import type { SessionValue } from "./values.ts";

type Session = Pick<SessionValue, "name" | "settings">;

/** The declared sessions and their uses. The compiled plan keeps only their names. */
export class Sessions {
  readonly #declared = new Map<string, SessionValue>();
  readonly #used = new Set<SessionValue>();
  #firstUndeclared?: { name: string; site: Site };

  declare(session: SessionValue): SessionValue {
    const { name } = session;
    const problem = this.#declared.has(name)
      ? `duplicate session: ${quote(name)} is already declared`
      : sessionNameProblem(name);
    if (problem) throw new UserError(problem);
    this.#declared.set(name, session);
    return session;
  }

  /** The session that a task's `session` keyword means. */
  use(reference: SessionValue | string | undefined, call: Call): Session | undefined {
    if (reference === undefined) return;
    const session = typeof reference === "string" ? this.#declared.get(reference) : reference;
    if (session) {
      this.#used.add(session);
      return session;
    }
    const name = reference as string;
    this.#firstUndeclared ??= { name, site: call.valueSite("session") };
    return { name, settings: {} };
  }

  /** Bare names are fine until the source declares a session; after that they are likely typos. */
  check(): void {
    if (this.#firstUndeclared && this.#declared.size > 0) {
      const { name, site } = this.#firstUndeclared;
      const problem = this.#declared.has(name)
        ? "is used before its declaration"
        : `is not declared${didYouMean(name, this.#declared.keys())}`;
      throw site.error(`the session ${quote(name)} ${problem}`);
    }
    const unused = this.#declared.values().find((session) => !this.#used.has(session));
    if (unused) throw unused.site.error(`no task uses the session ${quote(unused.name)}`);
  }
}
