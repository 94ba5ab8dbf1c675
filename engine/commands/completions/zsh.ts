// Works both sourced and as the file `_crucible` on `fpath`.

import { shellQuote } from "../../base/text/format.ts";
import { type Node, type Value, valueCases } from "./tree.ts";

export function zshScript(nodes: Node[]): string {
  const values = valueCases(nodes)
    .map(({ pattern, value }) => `    ${pattern}) ${offer(value)}; return ;;`);
  const places = nodes.map(({ path, commands, flags, operand }) => {
    const described = flags.flatMap(({ names, summary }) =>
      names.map((name) => ({ name, summary }))
    );
    return `    ${shellQuote(path)})
      flags=(${entries(described)})
      subcommands=(${entries(commands)})${
      operand ? `\n      [[ $PREFIX == -* ]] || { ${offer(operand)}; return }` : ""
    } ;;`;
  });
  return `#compdef crucible crux
_crucible() {
  local at=crucible prev=\${words[CURRENT-1]} word
  local -a flags subcommands
  [[ \${words[1]} == *crux ]] && at='crucible crux'
  for word in "\${(@)words[2,CURRENT-1]}"; do
    case "$at $word" in
      ${nodes.map(({ path }) => shellQuote(path)).join("|")}) at="$at $word" ;;
    esac
  done
  if [[ $PREFIX == --*=* ]]; then prev=\${PREFIX%%=*}; compset -P 1 '*='; fi
  case "$at $prev" in
${values.join("\n")}
  esac
  case $at in
${places.join("\n")}
  esac
  if [[ $PREFIX == -* ]]; then _describe option flags; else _describe command subcommands; fi
}
if [[ $funcstack[1] == _crucible ]]; then _crucible "$@"; else compdef _crucible crucible crux; fi`;
}

function entries(items: { name: string; summary: string }[]): string {
  return items.map(({ name, summary }) => shellQuote(`${name}:${summary}`)).join(" ");
}

function offer(value: Value): string {
  return value.kind === "files"
    ? "_files"
    : ["compadd", "--", ...value.words].map(shellQuote).join(" ");
}
