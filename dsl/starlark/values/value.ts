/** `None`, a bool, an int (bigint), a float (number), a string, or an object. */
export type Value = null | boolean | bigint | number | string | ObjectValue;

/** Every value that is not a JavaScript primitive. */
export abstract class ObjectValue {
  /** What `type(x)` gives. */
  abstract readonly type: string;
  /** The last walk over the heap that met this value. */
  lastWalk = 0;

  truth(): boolean {
    return true;
  }

  /** The values this one holds, for freezing them and for measuring memory. */
  references(): Iterable<Value | undefined> {
    return [];
  }
}

/**
 * The base of a host's own types. Only `type` is required. Any method may throw a plain
 * `UserError`, which the interpreter reports at the expression being evaluated.
 */
export abstract class HostValue extends ObjectValue {
  /** `x.name`. Give `undefined` for "no such attribute", with a suggestion; or throw your own. */
  attribute(_name: string): Value | undefined {
    return undefined;
  }

  /** For `dir(x)` and for suggestions. */
  attributeNames(): string[] {
    return [];
  }

  /** What stands for this value in `==` and as a dict key: itself, or a string it equals. */
  identity(): HostValue | string {
    return this;
  }

  repr(): string {
    return `<${this.type}>`;
  }

  str(): string {
    return this.repr();
  }

  /** `this + other` when `side` is "left", else `other + this`; `undefined` if unsupported. */
  add?(other: Value, side: "left" | "right"): Value | undefined;

  /**
   * Tracks text. When `str`, `repr`, `%` or `.format` has written this value into `text`, from any
   * depth of a list or dict, the program gets what this returns in place of `text`.
   */
  derive?(text: string): Value;

  /** The characters that this value holds: `len(x)`, and what creating it counts against limits. */
  textLength?(): number;
}

export function typeName(value: Value): string {
  switch (typeof value) {
    case "boolean":
      return "bool";
    case "bigint":
      return "int";
    case "number":
      return "float";
    case "string":
      return "string";
    default:
      return value === null ? "NoneType" : value.type;
  }
}

export function truth(value: Value): boolean {
  if (typeof value === "boolean") return value;
  if (typeof value === "number") return value !== 0;
  return value instanceof ObjectValue ? value.truth() : Boolean(value);
}
