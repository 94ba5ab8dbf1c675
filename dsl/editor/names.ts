// Where a file's variables are bound.

import { childrenOf, type syntax } from "../starlark/mod.ts";

/** A node, and the functions and comprehensions that it lies in, innermost last. */
export interface Visit {
  node: syntax.Node;
  within: (syntax.Lambda | syntax.Comprehension)[];
}

export interface Binding {
  name: string;
  span: { start: number; end: number };
  /** The statement, function or comprehension that binds it. */
  by: syntax.Node;
  /** The function or comprehension that it belongs to. A global has none. */
  owner?: syntax.Node;
}

export function* walk(nodes: syntax.Node[], within: Visit["within"] = []): Generator<Visit> {
  for (const node of nodes) {
    yield { node, within };
    const isScope = node.kind === "lambda" || node.kind === "comprehension";
    yield* walk(childrenOf(node), isScope ? [...within, node] : within);
  }
}

/** Every binding, those of one variable in written order. */
export function bindingsIn(file: syntax.File): Binding[] {
  return [...walk(file.statements)].flatMap(({ node: by, within }): Binding[] => {
    if (by.kind === "lambda") {
      return by.parameters.flatMap((span) =>
        span.name ? { name: span.name, span, by, owner: by } : []
      );
    }
    const owner = by.kind === "comprehension" ? by : within.at(-1);
    return assignedTargets(by).flatMap(namesIn).map((span) => ({
      name: span.name,
      span,
      by,
      owner,
    }));
  });
}

/** The first binding of the variable that `name` means in that place. */
export function lookUp(
  bindings: Binding[],
  name: string,
  within: Visit["within"] = [],
): Binding | undefined {
  const named = bindings.filter((binding) => binding.name === name);
  return [...within.toReversed(), undefined]
    .flatMap((scope) => named.filter(({ owner }) => owner === scope))[0];
}

function assignedTargets(node: syntax.Node): syntax.Expression[] {
  if (node.kind === "assign" || node.kind === "def" || node.kind === "for") return [node.target];
  if (node.kind === "load") return node.names.map(({ target }) => target);
  return node.kind === "comprehension" ? node.clauses.flatMap(({ target }) => target ?? []) : [];
}

function namesIn(target: syntax.Expression): syntax.Name[] {
  if (target.kind === "list" || target.kind === "tuple") return target.items.flatMap(namesIn);
  return target.kind === "name" ? [target] : [];
}
