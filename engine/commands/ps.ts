import { inColumns } from "../base/text/format.ts";
import { Kubectl } from "../remote/cluster/kubectl.ts";
import { listPods } from "../remote/cluster/ps.ts";
import { print, printJson } from "./output.ts";
import type { Command } from "./support.ts";

const COLUMNS = ["name", "namespace", "phase", "age", "restarts", "iter"] as const;

export default function (command: Command): void {
  command
    .option("--namespace <name>", "one namespace, and not all of them")
    .option("--json", "print a JSON list")
    .examples("crucible ps --namespace research")
    .action(async ({ namespace, json }: { namespace?: string; json?: boolean }) => {
      const pods = await listPods(new Kubectl({ env: Deno.env.toObject() }), namespace);
      if (json) return printJson(pods);
      const rows = [
        COLUMNS.map((column) => column.toUpperCase()),
        ...pods.map((pod) => COLUMNS.map((column) => String(pod[column] ?? "-"))),
      ];
      print(inColumns(rows).join("\n"));
    });
}
