// What the pipeline's entries of the operation table share.

import * as z from "zod";
import { messageOf } from "../../../../dsl/errors.ts";
import type { Principal, Resource } from "../../../base/auth_types.ts";
import type { Context } from "../../../base/context.ts";
import { ApiError } from "../../../base/errors.ts";
import { stored } from "../support.ts";
import { ownerName } from "../../../access/teams/names.ts";
import type { IssueRow } from "../../../pipeline/issues.ts";
import { repoName } from "../../../pipeline/settings.ts";
import type { Issue } from "../../../pipeline/types.ts";
import { namedOwner, ownerOfNew } from "../../../access/teams/ownership.ts";

export const byKey = z.strictObject({
  key: z.string().max(300).toLowerCase().describe("owner/repo#N, or scenario:ID"),
});

export const repoInput = z.string().max(200).toLowerCase().check(({ value, issues }) => {
  try {
    repoName(value);
  } catch (error) {
    issues.push({ code: "custom", message: messageOf(error), input: value });
  }
}).meta({ description: "a GitHub repository, as owner/name", examples: ["acme/app"] });

export const ownerInput = ownerName.optional()
  .describe("whose budget it spends, as user:NAME or team:NAME");

/** What may be chosen for the run that an approval or a redispatch starts. */
export const runLimits = {
  max_cost: z.number().positive().optional().describe("the run's cost ceiling, in US dollars"),
  iterations: z.int().min(1).max(100_000).optional().describe("how many the run gets"),
};

export function issueResource(context: Context, { key }: { key: string }): Promise<Resource> {
  return stored("issue")(context, { id: key });
}

/** What an administrator adds belongs to the administrators, unless they name an owner. */
export async function chooseOwner(
  context: Context,
  type: "repo" | "issue",
  named?: Principal,
): Promise<Principal> {
  return await (named ? namedOwner(context, type, named) : ownerOfNew(context));
}

export function shown(issue: IssueRow | undefined): Issue {
  if (!issue) throw new ApiError(409, "the issue has just changed; look at it again");
  const { body: _body, request: _request, upstream_at: _at, ...rest } = issue;
  return rest;
}

export function issueLine({ key, status, reason }: Issue): string {
  return `${key} is ${status}${reason ? `: ${reason}` : ""}`;
}
