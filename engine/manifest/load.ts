import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { own } from "../../dsl/json.ts";
import { readManifestText } from "./read.ts";
import { brokenRules } from "./rules/mod.ts";
import { compositeSchema, manifestSchema } from "./schema/mod.ts";
import { TomlDocument } from "./toml/document.ts";
import { validate } from "./toml/parse_with.ts";
import type { Component, Manifest, Settings } from "./types.ts";

/** Reads and validates a manifest. It opens no other file but a composite's components. */
export async function loadManifest(path: string): Promise<Manifest> {
  return manifestFrom(new TomlDocument(path, await readManifestText(path)));
}

export async function manifestFrom(document: TomlDocument): Promise<Manifest> {
  if (!document.data.composite) return placed(validate(manifestSchema, document), document);
  const { deploy, ...settings } = validate(compositeSchema, document);
  const manifest = placed(settings, document, Object.keys(deploy));
  for (const index of settings.component.keys()) {
    const component = await loadComponent(settings, index, document);
    component.manifest.deploy = own(deploy, component.name) ?? component.manifest.deploy;
    manifest.components.push(component);
  }
  return manifest;
}

function placed(settings: Settings, document: TomlDocument, overrides: string[] = []): Manifest {
  for (const problem of brokenRules(settings, overrides)) throw document.error(problem);
  const path = resolve(document.file);
  const packDir = dirname(path);
  const workspaceDir = resolve(packDir, settings.workspace.dir);
  return { ...settings, path, packDir, workspaceDir, text: document.text, components: [] };
}

async function loadComponent(
  settings: Settings,
  index: number,
  composite: TomlDocument,
): Promise<Component> {
  const { domain, workspace_dir, pr_repo } = settings.component[index];
  const file = join(dirname(composite.file), "..", domain, "crucible.toml");
  const refusal = (reason: string) =>
    composite.error({
      path: ["component", index, "domain"],
      reason: `component ${JSON.stringify(domain)} ${reason}`,
    });
  if (!existsSync(file)) throw refusal(`has no manifest at ${file}`);
  const document = new TomlDocument(file, await readManifestText(file));
  if (document.data.composite) throw refusal("is itself a composite, and those do not nest");
  const manifest = await manifestFrom(document);
  return { name: domain, dir: workspace_dir ?? domain, pr_repo, manifest };
}
