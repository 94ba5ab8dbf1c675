import { didYouMean } from "../../../../dsl/suggest.ts";
import type { Settings } from "../types.ts";
import { problem, type Problems, repeats } from "./support.ts";

export function* compositeRules(settings: Settings, overrides: string[]): Problems {
  const { composite, component, workspace, publish } = settings;
  if (!composite) {
    if (component.length > 0) yield problem(["component"], "needs a [composite] table with a name");
    return;
  }
  if (component.length < 2) {
    const rule = `needs two or more [[component]] tables, but has ${component.length}`;
    yield problem(["composite"], rule);
  }
  if (!settings.judge) yield problem(["composite"], "needs a [judge]");
  const perComponent = "cannot be set in a composite; each component has its own";
  if (settings.repo) yield problem(["repo"], perComponent);
  if (publish.pr_repo) yield problem(["publish", "pr_repo"], perComponent);
  if (workspace.carry_forward.length > 0) {
    yield problem(["workspace", "carry_forward"], "cannot be set in a composite");
  }
  const names = component.map(({ domain }) => domain);
  yield* repeats(["component"], "domain", names);
  yield* overlaps(component.map(({ domain, workspace_dir }) => workspace_dir ?? domain));
  for (const name of overrides.filter((name) => !names.includes(name))) {
    yield problem(["deploy", name], `names no component${didYouMean(name, names)}`);
  }
}

function* overlaps(dirs: string[]): Problems {
  const folders = dirs.map((dir) => `${dir}/`.replace(/\/+/g, "/"));
  for (const [index, folder] of folders.entries()) {
    const other = folders.slice(0, index).find((f) => f.startsWith(folder) || folder.startsWith(f));
    if (other) {
      yield problem(
        ["component", index, "workspace_dir"],
        `overlaps another component's, ${other}`,
      );
    }
  }
}
