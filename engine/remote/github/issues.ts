import { UserError } from "../../../dsl/errors.ts";
import type { GitHub } from "./client.ts";
import { type Item, itemName } from "./names.ts";

/** Everything but `name` is a stranger's text. */
export interface Issue {
  name: string;
  title: string;
  labels: string[];
  body: string;
}

export async function readIssue(github: GitHub, item: Item): Promise<Issue> {
  const { owner, repo, number } = item;
  const { data } = await github.rest.issues.get({ owner, repo, issue_number: number });
  const name = itemName(item);
  if (data.pull_request) throw new UserError(`${name} is a pull request, not an issue`);
  const labels = data.labels.flatMap((label) =>
    typeof label === "string" ? label : label.name ?? []
  );
  return { name, title: data.title, labels, body: (data.body ?? "").replaceAll("\r\n", "\n") };
}

export function issueText({ title, labels, body }: Issue): string {
  return [title, labels.length > 0 && `Labels: ${labels.join(", ")}`, body.trim()]
    .filter(Boolean).join("\n\n");
}
