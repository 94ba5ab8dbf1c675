// Components for a run's pages. They take plain props, render on a server or in a browser, and use
// no inline style or script. A page must carry STYLESHEET.

import styles from "./styles.css" with { type: "text" };

export const STYLESHEET: string = styles;

export { Diff } from "./diff.tsx";
export { Graph } from "./graph.tsx";
export { RunReport } from "./run_report.tsx";
export { ScoreChart } from "./score_chart.tsx";
export { TaskList } from "./tasks.tsx";
