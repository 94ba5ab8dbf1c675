import { applyRun, Kubectl } from "../remote/cluster/mod.ts";
import { addRunFlags, renderFromFlags } from "./deploy_run.ts";
import { print, warn } from "./output.ts";
import type { Command } from "./support.ts";

export default function (command: Command): void {
  addRunFlags(command)
    .examples("crucible deploy apply --profile cluster.toml --pack --iterations 6 --max-cost 5")
    .action(async () => {
      const objects = await renderFromFlags(command);
      print(await applyRun(new Kubectl({ env: Deno.env.toObject() }), objects));
      const { name, namespace } = objects.at(-1)!.metadata;
      warn(`Follow it with: kubectl logs -f -n ${namespace} ${name} -c loop`);
    });
}
