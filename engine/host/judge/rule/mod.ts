// What a judge's readings prove. Every function is pure and every value is plain JSON, so a run
// that journals its readings and each verdict resumes exactly. Import this folder lazily.
//
//   let state = withBaseline(undefined, scores);     // read while needsBaselineReading
//   // The baseline's recorded score is bestEstimate(state). Then, for each candidate:
//   const scores = [];                               // this candidate's trial, in order
//   let step = nextStep(rule, state, scores);
//   while (step.kind === "measure") {
//     scores.push(await measure(step.side));         // null for an invalid reading
//     step = nextStep(rule, state, scores);
//   }
//   state = step.state;                              // whatever the verdict
//   if (step.kind === "keep") state = promote(state, step);   // best score: step.estimate
//
// With several candidates an iteration, try each in turn against the same best, handing on
// `step.state`, and promote only the keep with the largest `effect`.
//
// Under drift, scores taken at different times do not compare: a keep is an improvement even when
// its estimate looks worse than the baseline's. The rule sees scores only, not `solved`.
//
// `compareStep` and `boundStep` are driven by the same loop, and need no state.

export {
  bestEstimate,
  DEFAULT_NOISE,
  isExact,
  needsBaselineReading,
  promote,
  withBaseline,
} from "./state.ts";
export { boundStep, compareStep } from "./compare.ts";
export { resolvableGain } from "./screen.ts";
export { nextStep } from "./trial.ts";
export { describeSpread, estimateLevel, summariseSpread } from "./describe.ts";
export type * from "../../../journal/noise_types.ts";
