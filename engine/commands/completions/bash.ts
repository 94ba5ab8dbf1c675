// Written for bash 3.2, which macOS ships, and without the bash-completion package.

import { shellQuote } from "../../base/text/format.ts";
import { type Node, type Value, valueCases } from "./tree.ts";

export function bashScript(nodes: Node[]): string {
  const values = valueCases(nodes)
    .map(({ pattern, value }) => `    ${pattern}) ${offer(value)} ;;`);
  const places = nodes.map(({ path, commands, flags, operand }) => {
    const names = commands.map(({ name }) => name);
    const next = names.length > 0 || !operand ? { kind: "words" as const, words: names } : operand;
    const all = shellQuote(flags.flatMap(({ names }) => names).join(" "));
    return `    ${shellQuote(path)}) flags=${all}; ${offer(next)} ;;`;
  });
  return `_crucible() {
  local at=crucible cur=\${COMP_WORDS[COMP_CWORD]} prev=\${COMP_WORDS[COMP_CWORD-1]}
  local flags= words= files= word
  [[ \${COMP_WORDS[0]} == *crux ]] && at='crucible crux'
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$at $word" in
      ${nodes.map(({ path }) => shellQuote(path)).join("|")}) at="$at $word" ;;
    esac
  done
  # Bash splits --flag=value at the equals sign.
  if [[ $cur == = ]]; then cur=; elif [[ $prev == = ]]; then prev=\${COMP_WORDS[COMP_CWORD-2]}; fi
  case "$at $prev" in
${values.join("\n")}
    *)
      case $at in
${places.map((line) => `    ${line}`).join("\n")}
      esac
      if [[ $cur == -* ]]; then words=$flags files=; fi
      ;;
  esac
  COMPREPLY=()
  if [[ $files ]]; then compopt -o filenames 2>/dev/null; fi
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(
    if [[ $files ]]; then compgen -f -- "$cur"; else compgen -W "$words" -- "$cur"; fi
  )
}
complete -F _crucible crucible crux`;
}

function offer(value: Value): string {
  return value.kind === "files" ? "files=1" : `words=${shellQuote(value.words.join(" "))}`;
}
