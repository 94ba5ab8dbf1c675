import type { Source } from "./source.ts";
import type { Argument, Expression, Parameter } from "./tree.ts";

export function checkTarget(target: Expression, source: Source, augmented = false): void {
  if (target.kind === "name" || target.kind === "index") return;
  if (target.kind === "dot") throw source.error("cannot assign to an attribute", target);
  if ((target.kind !== "list" && target.kind !== "tuple") || augmented) {
    throw source.error("cannot assign to this; assign to a name or to x[key]", target);
  }
  for (const item of target.items) checkTarget(item, source);
}

export function checkArguments(args: Argument[], source: Source): void {
  const seen = new Set<string>();
  for (const { keyword, star, value } of args) {
    const label = keyword?.name ?? star;
    const refuse = (reason: string) => source.error(reason, keyword ?? value);
    if (seen.has("**")) throw refuse("no argument may follow **kwargs");
    if (label === undefined) {
      if (seen.size > 0) throw refuse("a positional argument may not follow a keyword or *args");
    } else if (seen.has(label)) throw refuse(`argument "${label}" is given more than once`);
    else seen.add(label);
  }
}

export function checkParameters(parameters: Parameter[], source: Source): void {
  const seen = new Set<string | undefined>();
  let optional = false;
  for (const [index, parameter] of parameters.entries()) {
    const { name, star, fallback } = parameter;
    const refuse = (reason: string) => source.error(reason, parameter);
    if (seen.has("**")) throw refuse("no parameter may follow **kwargs");
    if (star && seen.has(star)) throw refuse("a function may have only one * parameter");
    if (name && seen.has(name)) throw refuse(`duplicate parameter "${name}"`);
    if (!name && (index + 1 === parameters.length || parameters[index + 1].star)) {
      throw refuse("a bare * must be followed by a keyword-only parameter");
    }
    if (optional && !fallback && !star && !seen.has("*")) {
      throw refuse(`required parameter "${name}" may not follow an optional one`);
    }
    optional ||= fallback !== undefined;
    seen.add(name).add(star);
  }
}
