// GitHub Actions for the fake GitHub: one workflow, whose runs appear late and take a few looks.

import { type FakeGitHub, page, type Reply } from "./fake_github.ts";

export const WORKFLOW = `run-name: Image \${{ inputs.id }}
on:
  workflow_dispatch:
    inputs:
      id: { required: true }
      target: { required: true }
      base: { required: true, default: none }
`;

type Run = Reply<"actions", "getWorkflowRun">;

/** Serves acme/ci's image.yml. `work(inputs)` gives a run's conclusion, or nothing to run on. */
export function serveActions(
  api: FakeGitHub,
  work: (inputs: Record<string, string>) => Promise<string | undefined> | string | undefined,
  { workflow = WORKFLOW, crowd = 0 } = {},
): Run[] {
  const base = "/repos/acme/ci/actions";
  const path = ".github/workflows/image.yml";
  const runs: Run[] = [];
  const start = (title: string) => {
    const id = runs.length + 1;
    runs.unshift({ id, display_title: title, status: "queued", html_url: `${api.url}/runs/${id}` });
  };
  start("Image of last week");
  let inputs: Record<string, string> = {};
  let unlisted: string[] = [];
  api.files("acme/ci", { [path]: workflow })
    .on<Reply<"actions", "getWorkflow">>(`GET ${base}/workflows/image.yml`, () => ({ id: 1, path }))
    .on(`POST ${base}/workflows/image.yml/dispatches`, ({ body }) => {
      inputs = body!.inputs as Record<string, string>;
      unlisted = [`Image ${inputs.id}`, ...Array(crowd).fill("Image for someone else")];
      return new Response(null, { status: 204 });
    })
    .on(`GET ${base}/workflows/image.yml/runs`, ({ url }) => {
      const reply = page(
        url,
        runs,
        (workflow_runs) => ({ total_count: runs.length, workflow_runs }),
      );
      unlisted.splice(0).forEach(start);
      return reply;
    })
    .on<Run>(`GET ${base}/runs/:id`, async ({ params }) => {
      const run = runs.find(({ id }) => id === Number(params.id))!;
      const conclusion = run.status === "in_progress" ? await work(inputs) : undefined;
      return Object.assign(run, { status: conclusion ? "completed" : "in_progress", conclusion });
    })
    .on(`POST ${base}/runs/:id/cancel`, ({ params }) => {
      runs.find(({ id }) => id === Number(params.id))!.conclusion = "cancelled";
      return Response.json({}, { status: 202 });
    });
  return runs;
}
