// What a playbook would do: its graph, its parameters, and what it still needs.

import type { VNode } from "preact";
import type { PlaybookDetail } from "../../../controller/api/types.ts";
import type { AdmittedTask } from "../../../engine/journal/events.ts";
import { Graph } from "../../../engine/views/components/graph.tsx";
import { plannedTasks } from "../../../engine/views/flow/graph.ts";
import { type Column, Empty, Facts, here, Section, Table, useQuery } from "../../kit/mod.ts";
import { asText, constraintTexts, declaredParams, type Param } from "../../parts/params.ts";
import { Warnings } from "./warnings.tsx";

const PARAM_COLUMNS: Column<Param>[] = [
  { title: "Name", class: "tight", cell: ({ name }) => <code class="strong">{name}</code> },
  { title: "Type", class: "muted", cell: ({ type }) => type === "array" ? "list" : type },
  {
    title: "About",
    class: "grow",
    cell: (param) =>
      [param.description, param.enum?.join(" | "), ...constraintTexts(param)].filter(Boolean).join(
        "; ",
      ),
  },
  {
    title: "Default",
    class: "roomy",
    cell: (param) =>
      param.default === undefined
        ? <span class="muted">{param.required ? "required" : "none"}</span>
        : (
          <code>
            {param.type === "json"
              ? asText(param.default)
              : [param.default].flat().join(", ") || '""'}
          </code>
        ),
  },
];

export function Overview({ playbook }: { playbook: PlaybookDetail }): VNode {
  const params = declaredParams(playbook.schema);
  return (
    <>
      <Warnings playbook={playbook} />
      <Section title="Graph">
        {playbook.graph
          ? <Plan tasks={playbook.graph.tasks} />
          : (
            <Empty title="It uses the standard loop">
              In each iteration an agent proposes a change, the judge measures it, and it is kept
              only if it is better.
            </Empty>
          )}
      </Section>
      {params.length > 0 && (
        <Section title="Parameters">
          <Table items={params} columns={PARAM_COLUMNS} empty={null} />
        </Section>
      )}
    </>
  );
}

function Plan({ tasks }: { tasks: AdmittedTask[] }): VNode {
  const { task: name } = useQuery();
  const task = tasks.find((task) => task.name === name);
  const planned = plannedTasks(tasks);
  return (
    <>
      <Graph
        tasks={planned}
        hrefOf={({ name }) => here({ task: name })}
        selected={planned.find((task) => task.name === name)?.id}
      />
      {task && (
        <Facts
          of={{
            task: task.name,
            kind: task.kind + (task.required ? "" : ", advisory"),
            after: task.depends_on.join(", "),
            when: task.when,
            over: task.over && `${task.over}, at most ${task.max_fanout}`,
            revises: task.revise?.join(", "),
            repeats: task.again && `${task.loop!.join(", ")}, at most ${task.loop_rounds} times`,
            session: task.session,
            workspace: task.isolated ? "its own clone" : "shared",
          }}
        />
      )}
    </>
  );
}
