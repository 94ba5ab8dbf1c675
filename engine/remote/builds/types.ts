import type { Remote } from "../cluster/clone.ts";
import type { BuildSettings } from "../../pack/manifest/mod.ts";

export interface BuildOptions {
  env: Record<string, string>;
  tag?: string;
  /** `URL[@REF]`, in place of the manifest's `[repo]`. */
  contextRef?: string;
  /** The pinned image of each build in `needs`. */
  deps?: Record<string, string>;
  namespace?: string;
  authFile?: string;
  /** Gets progress, a line at a time. */
  note(line: string): void;
  signal?: AbortSignal;
}

/** One build, with its templates filled in. A backend's job is to push `target`. */
export interface Build extends BuildOptions {
  name: string;
  id: string;
  settings: BuildSettings;
  /** `<image>:<tag>`. */
  target: string;
  /** Absent only for a local build of a folder. */
  remote?: Remote;
  /** The sources, if they are on this machine. */
  dir?: string;
  /** Also aborts at the build's time limit. */
  signal: AbortSignal;
}
