// Help with writing a webhook's rules. None of it stores or launches anything.

import * as z from "zod";
import { UserError } from "../../../../dsl/errors.ts";
import { allInvalid } from "../../../base/errors.ts";
import { parseBody } from "../../../runs/schedules/deliveries.ts";
import {
  expressionProblems,
  type Expressions,
  expressions,
  readDelivery,
  type Rules,
} from "../../../runs/schedules/webhook_rules.ts";
import { operation } from "../operation.ts";

const github = (name: string, event: string, filter: string, dedupe: string) =>
  ({
    name,
    verifier: "hmac_sha256",
    header: "x-hub-signature-256",
    filter: `headers["x-github-event"] == "${event}" && ${filter}`,
    dedupe,
  }) as const;

/** Each deduplicates by the body, which is signed, so that a replay launches nothing. */
const PRESETS: ({ name: string } & Pick<Rules, "verifier" | "header" | "filter" | "dedupe">)[] = [
  github(
    "github-push",
    "push",
    'body.ref == "refs/heads/" + body.repository.default_branch && !body.deleted',
    "body.after",
  ),
  github(
    "github-pull-request",
    "pull_request",
    'body.action in ["opened", "reopened", "synchronize"]',
    "body.pull_request.head.sha",
  ),
  github("github-release", "release", 'body.action == "published"', "body.release.id"),
];

const helping = { action: "schedule:list", audited: false } as const;

export function requireSound(given: Expressions): undefined {
  const fields = expressionProblems(given);
  if (fields.length > 0) throw allInvalid(fields, { named: true });
}

export const WEBHOOK_RULE_OPERATIONS = [
  operation({
    ...helping,
    name: "list_webhook_presets",
    summary: "Rules for common senders, to start a webhook from",
    route: "GET /webhooks/presets",
    handler: () => ({ items: PRESETS }),
    command: { name: "webhook-presets" },
  }),
  operation({
    ...helping,
    name: "check_webhook",
    summary: "What is wrong with a webhook's expressions",
    route: "POST /webhooks/check",
    input: expressions,
    handler(_, given) {
      const problems = expressionProblems(given);
      return { valid: problems.length === 0, problems };
    },
    command: { name: "webhook-check" },
  }),
  operation({
    ...helping,
    name: "preview_webhook",
    summary: "What a webhook's expressions make of a sample delivery",
    route: "POST /webhooks/preview",
    input: expressions.extend({
      body: z.unknown().describe("the delivery's JSON, or its text"),
      headers: z.record(z.string(), z.string()).default({}),
    }),
    handler(_, { body, headers, ...given }) {
      requireSound(given);
      const named = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]);
      try {
        const reading = readDelivery(given, {
          body: typeof body === "string" ? parseBody(body) : body,
          headers: Object.fromEntries(named),
          delivery: "0",
          received_at: new Date(),
        });
        const { passes, ...made } = reading;
        return { status: passes ? "launched" : "filtered", ...made };
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        return { status: "failed", note: error.message };
      }
    },
    command: { name: "webhook-preview" },
  }),
];
