import type { TargetOptions } from "../../host/workspace/result/target.ts";
import type { Manifest } from "../../pack/manifest/mod.ts";
import type { Lineage } from "./lineage.ts";
import type { Part } from "./minimal.ts";
import type { Evidence } from "./prover.ts";

export interface AdoptOptions extends TargetOptions {
  /** The default is `crucible/<first 8 digits of the result's commit>`. */
  branch?: string;
  /** What the journals know of the commits. */
  lineage?: Lineage;
  stateDir?: string;
  /** Whose judge measures. Without it nothing is. */
  pack?: Manifest;
  /** Iterations or commits. The default is every keep. */
  pick?: string[];
  /** The share of the gain that may be given up for a smaller change. */
  minimal?: number;
  split?: boolean;
  /** True measures even what the run measured as it is, and false nothing. */
  measure?: boolean;
  maxSecs?: number;
  /** Forget what an earlier `minimal` or `split` measured. */
  fresh?: boolean;
  /** Open draft pull requests there, as `owner/repo`. */
  prRepo?: string;
  /** Do so even for a gain that does not hold. */
  force?: boolean;
  unconfined?: boolean;
  env?: Record<string, string>;
  note?(message: string): void;
  signal?: AbortSignal;
}

export interface Adopted {
  /** The top folder of the user's repository. */
  repo: string;
  branch: string;
  /** The commit that the branch starts from, and what the user calls it. */
  base: string;
  onto: string;
  head: string;
  commits: number;
  subject: string;
  /** As `pick` takes them. */
  keeps: string[];
  /** The branch was there already, with exactly these commits. */
  existed: boolean;
  /** The head is another commit than the run began from. */
  moved: boolean;
  /** Injected files that were changed, and are not on the branch. */
  leftOut: string[];
  /** Submodules whose new commits are still only in the workspace. */
  submodules: string[];
  /** What does not merge with the head. The branch then starts where the run began. */
  conflict?: { paths: string[]; keeps: string[] };
  evidence?: Evidence;
  /** Why there is no evidence, where some was called for. */
  unmeasured?: string;
  /** Measuring was tried, and came to no end. */
  failed?: boolean;
  parts?: Part[];
  /** Its pull request's address, or why it has none. */
  pull?: string;
  unpublished?: string;
}
