// Reports and the research loop's operations.

import { didYouMean } from "../../suggest.ts";
import type { Graph } from "../graph.ts";
import { quote, refuse } from "../rule_error.ts";
import type { EngineTask, ReportTask } from "../types.ts";
import { checkScore, requireProducer } from "./fields.ts";
import { unknownTask } from "./forms.ts";

export function checkEngineTasks(graph: Graph): void {
  const deciders = new Map<string, string>();
  for (const task of graph.order) {
    if (task.kind === "report") checkReport(graph, task);
    if (task.kind !== "engine") continue;
    checkOperation(task);
    if (task.op === "grade") checkGrade(graph, task);
    if (task.op === "decide") checkDecide(graph, task, deciders);
  }
}

function checkReport(graph: Graph, report: ReportTask): void {
  const { result: name, severityField } = report;
  if (report.dependsOn.length > 0) refuse(report, "depends_on", "a report has no dependencies");
  if (name === undefined) {
    if (severityField === undefined) return;
    refuse(report, "severity_field", "severity_field needs result, the task that emits it");
  }
  const result = graph.find(name) ??
    refuse(report, "result", `result is ${unknownTask(name, graph.names())}`);
  if (result.stage === "epilogue") {
    refuse(report, "result", `result must be in the main graph, and ${quote(name)} is an epilogue`);
  }
  const fields = result.emits.map(({ field }) => field);
  if (severityField === undefined || fields.includes(severityField)) return;
  refuse(
    report,
    "severity_field",
    `severity_field ${quote(severityField)} is not in the emits of ${quote(name)}` +
      didYouMean(severityField, fields),
  );
}

function checkOperation(task: EngineTask): void {
  const { op } = task;
  if (!task.required) refuse(task, "required", `${op} is always required`);
  if (task.isolated) refuse(task, "isolated", `${op} cannot be isolated`);
  if (task.stage === "epilogue") refuse(task, "stage", `${op} cannot be in the epilogue`);
  if (task.join !== "all" && !(op === "grade" && task.join === "passed")) {
    refuse(task, "join", `${op} cannot have join = "${task.join}"`);
  }
  if (task.tiebreak !== undefined && op !== "grade") {
    refuse(task, "tiebreak", "only grade has a tiebreak");
  }
}

function checkGrade(graph: Graph, grade: EngineTask): void {
  if (grade.source === undefined) refuse(grade, "source", "grade needs source, its score task");
  for (const [keyword, name] of [["score", grade.source], ["tiebreak", grade.tiebreak]] as const) {
    if (name === undefined) continue;
    const task = requireProducer(graph, grade, keyword, name);
    if (task.kind !== "evaluate" || task.over) {
      refuse(
        grade,
        keyword,
        `${keyword} must be an unmapped evaluate task, and ${quote(name)} is not`,
      );
    }
    if (keyword === "score" && !task.required) {
      refuse(grade, keyword, `score must be a required task, and ${quote(name)} is advisory`);
    }
    checkScore(grade, keyword, task);
  }
}

function checkDecide(graph: Graph, decide: EngineTask, deciders: Map<string, string>): void {
  const name = decide.source ?? refuse(decide, "source", "decide needs source, its measurement");
  if (!graph.find(name) || !graph.isAncestor(name, decide.name)) {
    const hint = graph.find(name) ? "" : didYouMean(name, graph.names());
    refuse(decide, "measurement", `the measurement ${quote(name)} is not its ancestor${hint}`);
  }
  const other = deciders.get(name);
  if (other !== undefined) {
    const reason = `${quote(name)} already feeds ${quote(other)}; a measurement feeds one decide`;
    refuse(decide, "measurement", reason);
  }
  deciders.set(name, decide.name);
}
