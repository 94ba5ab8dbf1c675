import type { Site } from "../site.ts";
import type { Argument } from "../syntax/tree.ts";
import { ObjectValue, type Value } from "./value.ts";

export const NO_KEYWORDS: ReadonlyMap<string, Value> = new Map();

/** One call's arguments, with `*args` and `**kwargs` spread out. It may be kept after the run. */
export class Call {
  constructor(
    readonly positional: Value[],
    /** In written order. */
    readonly named: ReadonlyMap<string, Value>,
    /** The call itself: `throw call.site.error("...")`. */
    readonly site: Site,
    private readonly written: Argument[] = [],
  ) {}

  /** Where a keyword's value, or the positional argument at an index, was written. */
  valueSite(which: string | number): Site {
    const argument = this.#find(which);
    return argument ? this.site.at(argument.value) : this.site;
  }

  /** Where a keyword was written. */
  keywordSite(name: string): Site {
    const argument = this.#find(name);
    return argument ? this.site.at(argument.keyword ?? argument.value) : this.site;
  }

  #find(which: string | number): Argument | undefined {
    if (typeof which === "number") {
      if (which >= this.positional.length) return undefined;
      return this.written.filter(({ keyword, star }) => !keyword && !star)[which] ??
        this.written.find(({ star }) => star === "*");
    }
    if (!this.named.has(which)) return undefined;
    return this.written.find(({ keyword }) => keyword?.name === which) ??
      this.written.find(({ star }) => star === "**");
  }
}

export abstract class Callable extends ObjectValue {
  abstract readonly name: string;
  abstract call(call: Call): Value;
}

/** A function written in TypeScript. A plain `UserError` from `body` is reported at the call. */
export class Builtin extends Callable {
  readonly type = "builtin_function_or_method";

  constructor(readonly name: string, private readonly body: (call: Call) => Value) {
    super();
  }

  call(call: Call): Value {
    return this.body(call);
  }
}
