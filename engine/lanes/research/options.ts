import type { Strategy } from "../../../dsl/plan/types.ts";
import type { RunOptions } from "../../runtime/run/mod.ts";

/** What a loop takes besides `RunOptions`. On a resume, what is left unset stays as it was. */
export interface ResearchOptions extends RunOptions {
  /** In all, not per resume. Defaults to 3, or to no limit under a cost or time ceiling. */
  iterations?: number;
  /** Candidates an iteration, proposed at once in private trees. */
  parallel?: number;
  /** Ends the run after this many iterations in a row without a keep. 0 is no limit. */
  patience?: number;
  /** False carries on after a solved candidate. */
  earlyStop?: boolean;
  /** These beat `[search]`. */
  strategy?: Strategy;
  objectives?: string[];
  /** Above 0, these beat `[search]`. */
  wide?: number;
  wideKeep?: number;
  /** These beat the manifest's, in this order. */
  goal?: string;
  goalFile?: string;
  /** The longest wait for an approval, in seconds. */
  maxParkSecs?: number;
  /** Only recorded. */
  namespace?: string;
  resultsBucket?: string;
  prRepo?: string;
  watchFeedback?: boolean;
  /** Runs the epilogue and opens pull requests even for a gain that is not confirmed. */
  force?: boolean;
}
