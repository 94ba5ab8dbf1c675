// Components for a run's pages. They take plain props, render on a server or in a browser, and use
// no inline style or script. A page must carry STYLESHEET.

import styles from "./styles.css" with { type: "text" };

export const STYLESHEET: string = styles;

export { Badge, Card, Fold, type Linking, Meter, SafeLink, Stat, TextBlock } from "./basics.tsx";
export { CostBreakdown } from "./cost.tsx";
export { Diff } from "./diff.tsx";
export { Graph } from "./graph.tsx";
export { ResultDetail, ResultList } from "./results.tsx";
export { RunHeader, RunReport } from "./run_report.tsx";
export { RunStats } from "./run_stats.tsx";
export { ScoreChart } from "./score_chart.tsx";
export { TaskDetail, TaskList } from "./tasks.tsx";
export { Timeline } from "./timeline.tsx";
export { Transcript } from "./transcript.tsx";
