import { didYouMean } from "../../suggest.ts";
import { reserveItems } from "../meter.ts";
import type { Call } from "./call.ts";
import { Dict } from "./dict.ts";
import { brief } from "./render.ts";
import { Tuple } from "./sequences.ts";
import type { Value } from "./value.ts";

export interface Formal {
  name?: string;
  star?: "*" | "**";
  optional: boolean;
}

/** A function's parameters. It binds arguments for `def`, `lambda` and built-ins alike. */
export class Signature {
  /** The slots of the parameters that a keyword can name. */
  readonly #slots = new Map<string, number>();
  readonly #required: [slot: number, name: string][] = [];
  #positional = 0;
  #rest = -1;
  #keywords = -1;

  constructor(formals: Formal[]) {
    let slot = 0;
    let starred = false;
    for (const { name, star, optional } of formals) {
      starred ||= star !== undefined;
      if (name === undefined) continue;
      if (star === "*") this.#rest = slot;
      else if (star === "**") this.#keywords = slot;
      else {
        if (!name.startsWith("/")) this.#slots.set(name, slot);
        if (!optional) this.#required.push([slot, name.replace("/", "")]);
        if (!starred) this.#positional++;
      }
      slot++;
    }
  }

  /** Reads `"x, start?, *, key?"`. A name that starts with `/` cannot be given as a keyword. */
  static parse(text: string): Signature {
    const formals = text.split(", ").filter(Boolean).map((formal) => {
      const [, star, name, optional] = formal.match(/^(\*+)?([/\w]+)?(\?)?$/)!;
      return { name, star: star as Formal["star"], optional: optional !== undefined };
    });
    return new Signature(formals);
  }

  /** Fills `slots` in the parameters' order. An optional one that was not given stays unset. */
  bind(name: string, call: Call, slots: (Value | undefined)[] = []): (Value | undefined)[] {
    const { positional, named } = call;
    const most = this.#positional;
    for (let i = 0; i < most && i < positional.length; i++) slots[i] = positional[i];
    if (this.#rest >= 0) {
      reserveItems(positional.length);
      slots[this.#rest] = new Tuple(positional.slice(most));
    } else if (positional.length > most) {
      const allowed = `${most > 0 ? `at most ${most}` : "no"} positional argument`;
      throw call.valueSite(most).error(
        `${name}() takes ${allowed}${most === 1 ? "" : "s"}, got ${positional.length}`,
      );
    }
    const extras = this.#keywords >= 0 ? slots[this.#keywords] = new Dict() : undefined;
    if (named.size > 0) this.#bindKeywords(name, call, slots, extras);
    for (const required of this.#required) {
      if (slots[required[0]] !== undefined) continue;
      throw call.site.error(`${name}() is missing the argument "${required[1]}"`);
    }
    return slots;
  }

  #bindKeywords(name: string, call: Call, slots: (Value | undefined)[], extras?: Dict): void {
    for (const [keyword, value] of call.named) {
      const slot = this.#slots.get(keyword);
      if (slot === undefined && extras) extras.set(keyword, value);
      else if (slot !== undefined && slots[slot] === undefined) slots[slot] = value;
      else {
        const problem = slot === undefined
          ? `has no parameter ${brief(keyword)}${didYouMean(keyword, this.#slots.keys())}`
          : `got two values for "${keyword}"`;
        throw call.keywordSite(keyword).error(`${name}() ${problem}`);
      }
    }
  }
}
