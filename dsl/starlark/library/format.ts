import { UserError } from "../../errors.ts";
import { COST, spend } from "../meter.ts";
import { Dict } from "../values/dict.ts";
import { getIndex } from "../values/indexing.ts";
import { chargeInt, exponentText, floatText, isNumber, toFloat, toInt } from "../values/numbers.ts";
import { brief, Writer } from "../values/render.ts";
import { Tuple } from "../values/sequences.ts";
import { typeName, type Value } from "../values/value.ts";
import { character } from "./conversions.ts";
import { ArgumentError } from "./native.ts";

const RADIX: Record<string, number> = { d: 10, i: 10, o: 8, x: 16, X: 16 };

/** Copies `template`, calling `fill` in place of each match of `pattern`. */
function expand(
  template: string,
  pattern: RegExp,
  fill: (match: RegExpExecArray, out: Writer) => void,
): Writer {
  spend(4 + template.length * COST.charScan);
  const out = new Writer();
  let at = pattern.lastIndex = 0;
  for (let match; (match = pattern.exec(template)); at = pattern.lastIndex) {
    spend(1);
    fill(match, out.write(template.slice(at, match.index)));
  }
  return out.write(template.slice(at));
}

/** `template % operand` */
export function percent(template: string, operand: Value): Value {
  const values = operand instanceof Tuple ? operand.items : [operand];
  let used = 0;
  const out = expand(template, /%(?:\(([^)]*)\))?(.?)/gs, ([, key, verb], out) => {
    if (verb === "%") return out.write("%");
    if (!/[srcdioxXeEfFgG]/.test(verb)) throw badVerb(verb);
    if (key === undefined && used === values.length) {
      throw new UserError("not enough arguments for the format string");
    }
    if (key !== undefined && !(operand instanceof Dict)) {
      throw new UserError(`%(name)${verb} needs a dict, got ${typeName(operand)}`);
    }
    const value = key === undefined ? values[used++] : getIndex(operand, key);
    if (verb === "s") out.str(value);
    else if (verb === "r") out.repr(value);
    else out.write(convert(verb, value));
  });
  if (used < values.length && !(operand instanceof Dict)) {
    throw new UserError("too many arguments for the format string");
  }
  return out.value();
}

function badVerb(verb: string): UserError {
  const advice = /[-+.\d]/.test(verb)
    ? "Starlark has no widths or precisions"
    : "write %% for a percent sign";
  return new UserError(`unknown format ${brief(`%${verb}`)}; ${advice}`);
}

function convert(verb: string, value: Value): string {
  if (verb === "c") {
    if (typeof value === "bigint") return character(value);
    if (typeof value === "string" && /^.$/su.test(value)) return value;
    throw new UserError(`%c needs an int or one character, got ${brief(value)}`);
  }
  if (!isNumber(value)) throw new UserError(`%${verb} needs a number, got ${typeName(value)}`);
  const text = verb in RADIX
    ? chargeInt(toInt(value)).toString(RADIX[verb])
    : floatAs(verb.toLowerCase(), toFloat(value));
  return verb === verb.toUpperCase() ? text.toUpperCase() : text;
}

function floatAs(verb: string, value: number): string {
  spend(COST.entry);
  if (verb === "g" || !Number.isFinite(value)) return floatText(value);
  if (verb === "e") return exponentText(value, 6);
  return Math.abs(value) < 1e21 ? value.toFixed(6) : `${toInt(value)}.000000`;
}

/** `template.format(*args, **kwargs)` */
export function format(template: string, args: Tuple, kwargs: Dict): Value {
  let next = 0;
  let numbered = false;
  const lookUp = (name: string): Value => {
    if (!/^\d*$/.test(name)) {
      const value = kwargs.get(name);
      if (value !== undefined) return value;
      throw new ArgumentError(`no argument named ${brief(name)}; write {{ and }} for braces`);
    }
    const index = name === "" ? next++ : Number(name);
    numbered ||= name !== "";
    if (numbered && next > 0) throw new ArgumentError("cannot mix {} with numbered fields");
    if (index < args.size) return args.items[index];
    throw new ArgumentError(`no argument for field ${index}: got ${args.size}`);
  };
  return expand(template, /\{\{|\}\}|\{([^{}]*)\}|[{}]/g, ([whole, field], out) => {
    if (whole.length === 1) {
      throw new ArgumentError(`unmatched "${whole}"; write ${whole}${whole} for a brace`);
    }
    if (field === undefined) return out.write(whole[0]);
    const [, name, conversion] = field.match(/^([^!:.[]*)(?:!([rs]))?:?$/) ?? [];
    if (name === undefined) {
      throw new ArgumentError(
        `unsupported field ${brief(whole)}; a field is a name or a number, then perhaps !r or !s`,
      );
    }
    if (conversion === "r") out.repr(lookUp(name));
    else out.str(lookUp(name));
  }).value();
}
