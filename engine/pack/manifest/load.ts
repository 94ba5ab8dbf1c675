import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { own } from "../../../dsl/json.ts";
import { readManifestText } from "./read.ts";
import { accessRules } from "./rules/access.ts";
import { agentRules } from "./rules/agent.ts";
import { buildRules } from "./rules/builds.ts";
import { compositeRules } from "./rules/composite.ts";
import { editionRules } from "./rules/edition.ts";
import { loopRules } from "./rules/loop.ts";
import type { Problems } from "./rules/support.ts";
import { compositeSchema, manifestSchema } from "./schema/mod.ts";
import { TomlDocument } from "./toml/document.ts";
import { validate } from "./toml/parse_with.ts";
import type { Manifest, Settings } from "./types.ts";

/** Reads and validates a manifest. It opens no other file but a composite's components. */
export async function loadManifest(
  path: string,
  { variant }: { variant?: string } = {},
): Promise<Manifest> {
  return manifestFrom(
    new TomlDocument(path, await readManifestText(path)).withVariant(variant),
    path,
  );
}

export async function manifestFrom(document: TomlDocument, file: string): Promise<Manifest> {
  const { settings, overrides } = settingsIn(document);
  for (const problem of brokenRules(settings, Object.keys(overrides))) {
    throw document.error(problem);
  }
  const components = [];
  for (const [index, { domain, workspace_dir, pr_repo }] of settings.component.entries()) {
    const manifest = await loadComponent(
      join(dirname(file), "..", domain),
      (rest) =>
        document.error({
          path: ["component", index, "domain"],
          reason: `component ${JSON.stringify(domain)} ${rest}`,
        }),
    );
    manifest.deploy = own(overrides, domain) ?? manifest.deploy;
    components.push({ name: domain, dir: workspace_dir ?? domain, pr_repo, manifest });
  }
  const path = resolve(file);
  const packDir = dirname(path);
  const workspaceDir = resolve(packDir, settings.workspace.dir);
  return { ...settings, path, packDir, workspaceDir, text: document.text, components };
}

/** `overrides` are a composite's `[deploy.<component>]` tables. */
function settingsIn(
  document: TomlDocument,
): { settings: Settings; overrides: Record<string, Settings["deploy"]> } {
  if (!document.data.composite) {
    return { settings: validate(manifestSchema, document), overrides: {} };
  }
  const { deploy, ...settings } = validate(compositeSchema, document);
  return { settings, overrides: deploy };
}

async function loadComponent(dir: string, refusal: (rest: string) => Error): Promise<Manifest> {
  const file = join(dir, "crucible.toml");
  if (!existsSync(file)) throw refusal(`has no manifest at ${file}`);
  const document = new TomlDocument(file, await readManifestText(file));
  if (document.data.composite) throw refusal("is itself a composite, and those do not nest");
  return manifestFrom(document, file);
}

/** The rules that span keys. `overrides` names a composite's `[deploy.<component>]` tables. */
function* brokenRules(settings: Settings, overrides: string[]): Problems {
  yield* compositeRules(settings, overrides);
  yield* editionRules(settings);
  yield* loopRules(settings);
  yield* agentRules(settings);
  yield* accessRules(settings);
  yield* buildRules(settings.build);
}
