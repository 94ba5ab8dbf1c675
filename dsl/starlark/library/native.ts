import { UserError } from "../../errors.ts";
import { spend } from "../meter.ts";
import { Signature } from "../values/bind.ts";
import { type Call, Callable } from "../values/call.ts";
import { typeName, type Value } from "../values/value.ts";

/** Arguments in the order of the signature. An optional one that was not given is `undefined`. */
export type Arguments = Value[];

/** A signature as `Signature.parse` reads it, and the code. */
export type Definition<Self> = readonly [
  signature: string,
  body: (self: Self, args: Arguments, call: Call) => Value,
];
export type Methods<Self> = Record<string, Definition<Self>>;

/** The body of a method that changes its value and returns `None`. */
export function procedure<Self>(
  change: (self: Self, args: Arguments) => unknown,
): Definition<Self>[1] {
  return (self, args) => {
    change(self, args);
    return null;
  };
}

const signatures = new Map<string, Signature>();

/** A function of the standard library, or a method bound to its value. */
export class Native<Self extends Value> extends Callable {
  readonly type = "builtin_function_or_method";

  constructor(
    readonly name: string,
    private readonly definition: Definition<Self>,
    private readonly self: Self,
  ) {
    super();
  }

  call(call: Call): Value {
    const [text, body] = this.definition;
    if (!signatures.has(text)) signatures.set(text, Signature.parse(text));
    spend(1);
    const args = signatures.get(text)!.bind(this.name, call) as Arguments;
    try {
      return body(this.self, args, call);
    } catch (error) {
      if (!(error instanceof ArgumentError)) throw error;
      throw new UserError(`${this.name}(): ${error.message}`);
    }
  }

  override references(): Value[] {
    return [this.self];
  }
}

/** A complaint about an argument. The function's name is put before it. */
export class ArgumentError extends UserError {}

export function wrongType(what: string, wanted: string, value: Value): ArgumentError {
  return new ArgumentError(`${what} must be ${wanted}, got ${typeName(value)}`);
}

export function asString(value: Value, what: string): string {
  if (typeof value === "string") return value;
  throw wrongType(what, "a string", value);
}

export function asInt(value: Value, what: string): bigint {
  if (typeof value === "bigint") return value;
  throw wrongType(what, "an int", value);
}

export function asBool(value: Value, what: string): boolean {
  if (typeof value === "boolean") return value;
  throw wrongType(what, "a bool", value);
}

/** A maximum, where a negative number or `None` means no maximum. */
export function asMaximum(value: Value | undefined, what: string): number {
  const count = Number(asInt(value ?? -1n, what));
  return count < 0 ? Infinity : count;
}
