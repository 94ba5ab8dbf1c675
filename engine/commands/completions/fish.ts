import type { Node, Value } from "./tree.ts";

export function fishScript(nodes: Node[]): string {
  const rules = nodes.flatMap(({ path, commands, flags, operand }) =>
    [
      ...commands.map(({ name, summary }) => `-a ${quote(name)} -d ${quote(summary)}`),
      ...flags.map(({ names, summary, value }) =>
        [
          ...names.map((name) => name.startsWith("--") ? `-l ${name.slice(2)}` : `-s ${name[1]}`),
          ...value ? ["-r", offer(value)] : [],
          `-d ${quote(summary)}`,
        ].join(" ")
      ),
      ...operand ? [offer(operand)] : [],
    ].map((rule) => `complete -c crucible -n ${quote(`__crucible_at ${path}`)} ${rule}`)
  );
  return `function __crucible_at
    set -l at crucible
    for word in (commandline -opc)[2..]
        contains -- "$at $word" ${nodes.map(({ path }) => quote(path)).join(" ")}
        and set at "$at $word"
    end
    test "$at" = "$argv"
end
complete -c crucible -e
complete -c crucible -f
complete -c crux -w 'crucible crux'
${rules.join("\n")}`;
}

function offer(value: Value): string {
  return value.kind === "files" ? "-F" : `-f -a ${quote(value.words.join(" "))}`;
}

function quote(text: string): string {
  return `'${text.replace(/['\\]/g, "\\$&")}'`;
}
