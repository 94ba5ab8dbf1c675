import type { CompileOptions } from "../../../dsl/workflow/compile.ts";
import type * as z from "zod/mini";
import type { Workflow } from "../../../dsl/plan/types.ts";
import type { ParamFile } from "../param_files.ts";
import type { manifestSchema } from "./schema/mod.ts";

/** The TOML's own keys, with defaults filled in and durations in seconds. */
export type Settings = z.output<typeof manifestSchema>;

export interface Manifest extends Settings {
  /** Absolute, as are `packDir` and `workspaceDir`. */
  path: string;
  packDir: string;
  workspaceDir: string;
  /** Without a byte-order mark, and with LF line ends. */
  text: string;
  /** Empty unless this is a composite. */
  components: Component[];
}

export interface Component {
  /** Its `domain`. */
  name: string;
  /** Its folder, relative to the composite's workspace. */
  dir: string;
  pr_repo?: string;
  /** Its own manifest, with the composite's `[deploy.<name>]` in place of its `[deploy]`. */
  manifest: Manifest;
}

export type Lane = "playbook" | "scored" | "task";

export interface PackOptions extends Pick<CompileOptions, "params" | "inherited" | "standIns"> {
  /** The name of a `[variant.<name>]` to apply. */
  variant?: string;
  /** Stands in for the source, which is then not compiled. */
  precompiled?: Workflow;
  /** File parameters must be `data:` URLs: whoever gave them may not read this machine's files. */
  inlineFiles?: boolean;
}

/** A manifest with its graph. A loop without a `workflow` runs the default one. */
export interface Pack {
  manifest: Manifest;
  lane: Lane;
  workflow?: Workflow;
  warnings: string[];
  /** Those that its source declares. */
  parameters?: { name: string; type: string; required: boolean }[];
  /** The file parameters that were given, by name. */
  paramFiles?: Map<string, ParamFile>;
}

export type AgentSettings = Settings["agent"];
export type BackendName = AgentSettings["backend"];
export type JudgeSettings = NonNullable<Settings["judge"]>;
export type BuildSettings = Settings["build"][string];
export type Inject = Settings["workspace"]["inject"][number];
