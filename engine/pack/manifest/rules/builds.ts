import { didYouMean } from "../../../../dsl/suggest.ts";
import type { KeyPath } from "../toml/document.ts";
import type { BuildSettings, Settings } from "../types.ts";
import { problem, type Problems, undeclared } from "./support.ts";

type Builds = Settings["build"];

export function* buildRules(builds: Builds): Problems {
  const names = Object.keys(builds);
  for (const [name, build] of Object.entries(builds)) {
    const path = ["build", name];
    const table = build.backend === "github-actions" ? "github" : build.backend;
    if (!build[table] && !(table === "local" && build.cluster)) {
      yield problem([...path, "backend"], `"${build.backend}" needs [build.${name}.${table}]`);
    }
    if (/[:@][^/]*$/.test(build.image)) {
      yield problem([...path, "image"], "must have no tag or digest; the build adds its own");
    }
    yield* undeclared([...path, "needs"], build.needs, names, "a declared build");
    yield* templateRules(path, build);
  }
  const cleared = new Set<string>();
  for (const name of names) yield* cycles(builds, [name], cleared);
}

function* cycles(builds: Builds, trail: string[], cleared: Set<string>): Problems {
  const name = trail.at(-1)!;
  for (const need of builds[name].needs) {
    if (trail.includes(need)) {
      const cycle = [...trail.slice(trail.indexOf(need)), need].join(" -> ");
      yield problem(["build", name, "needs"], `makes a cycle: ${cycle}`);
    } else if (!cleared.has(need)) yield* cycles(builds, [...trail, need], cleared);
  }
  cleared.add(name);
}

function* templateRules(path: KeyPath, build: BuildSettings): Problems {
  const digests = build.needs.map((need) => `builds.${need}.digest_ref`);
  const known = ["sha", "tag", "image", "correlation_id", ...digests];
  const tables: [KeyPath, Record<string, string> | undefined][] = [
    [path, { image: build.image }],
    [[...path, "cluster"], build.cluster],
    [[...path, "local"], build.local],
    [[...path, "github", "inputs"], build.github?.inputs],
  ];
  for (const [table, templates = {}] of tables) {
    for (const [key, template] of Object.entries(templates)) {
      for (const [written, inside, closed] of template.matchAll(/\{\{([^}]*)(\}\})?/g)) {
        const name = inside.trim();
        if (!closed) yield problem([...table, key], 'has a "{{" without its "}}"');
        else if (!known.includes(name)) {
          const advice = name.startsWith("builds.")
            ? "; write builds.<name>.digest_ref, for a build listed in needs"
            : didYouMean(name, known) || `; it may use ${known.join(", ")}`;
          yield problem([...table, key], `uses the unknown ${written}${advice}`);
        }
      }
    }
  }
}
