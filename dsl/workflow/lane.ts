import { childrenOf, type syntax } from "../starlark/mod.ts";
import type { Constructor } from "./bind.ts";
import { whyUnsupported } from "./call_targets.ts";
import { CONSTRUCTORS } from "./constructors/mod.ts";

/** Those that the source's lane has. */
export function constructorsFor(file: syntax.File): Constructor[] {
  const playbook = isPlaybook(file);
  return CONSTRUCTORS.filter(({ scored }) => !(scored && playbook));
}

/** Whether the source's `workflow(...)` calls spell out `type = "playbook"`. */
function isPlaybook(file: syntax.File): boolean {
  const types: (syntax.Expression | undefined)[] = [];
  const pending: syntax.Node[] = [...file.statements];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (node.kind === "call" && node.callee.kind === "name" && node.callee.name === "workflow") {
      types.push(node.args.find(({ keyword }) => keyword?.name === "type")?.value);
    }
    for (const child of childrenOf(node)) pending.push(child);
  }
  return types.length > 0 &&
    types.every((type) => type?.kind === "literal" && type.value === "playbook");
}

/** Explains a name that exists in the other lanes, in a module, or in the Rust implementation. */
export function whyUndefined(name: string): string | undefined {
  const known = CONSTRUCTORS.find((constructor) => constructor.name === name);
  if (!known) return whyUnsupported(name);
  if (known.module) return `add load("${known.module}", "${name}")`;
  return `${name}() belongs to the research loop, so a playbook does not have it; ` +
    'it needs type = "autoresearch" or "custom"';
}
