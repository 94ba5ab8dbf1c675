import { toYaml } from "../remote/cluster/mod.ts";
import { addRunFlags, renderFromFlags } from "./deploy_run.ts";
import { write } from "./output.ts";
import type { Command } from "./support.ts";

export default function (command: Command): void {
  addRunFlags(command)
    .examples("crucible deploy render --profile cluster.toml --pack --iterations 6 > run.yaml")
    .action(async () => write(Deno.stdout, toYaml(await renderFromFlags(command))));
}
