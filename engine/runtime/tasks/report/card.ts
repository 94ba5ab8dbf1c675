// The Slack message of a report.

import type { Json, JsonObject } from "../../../../dsl/json.ts";
import type { Status } from "../../../journal/events.ts";
import { clip } from "../../../base/text/format.ts";

const FIELDS_PER_SECTION = 10;
const ACCENTS = ["good", "warning", "danger"];
const FAILURES: Status[] = ["fail", "transport", "blocked"];

export interface Card {
  run: string;
  runUrl: string | null;
  verdict: "pass" | "fail";
  passed: number;
  failed: number;
  cost: string;
  warnings: string[];
  /** Already escaped. */
  body: string;
  result?: { name: string; status: Status; output?: JsonObject };
  severityField?: string;
}

export function escapeSlack(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

export function fieldText(name: string, value: Json): string {
  return escapeSlack(`*${name}*\n${typeof value === "string" ? value : JSON.stringify(value)}`);
}

export function slackMessage(card: Card): JsonObject {
  const text = escapeSlack(`Crucible run ${card.run}: ${card.verdict}`);
  const blocks = slackBlocks(card);
  if (card.severityField === undefined) return { text, blocks };
  const color = accentColor(card);
  return { text, attachments: [color ? { color, blocks } : { blocks }] };
}

function slackBlocks(card: Card): JsonObject[] {
  const counts = `${card.passed} passed · ${card.failed} failed`;
  const summary = [`Verdict: *${card.verdict}* · ${counts} · ${card.cost}`, ...card.warnings];
  const blocks: JsonObject[] = [
    { type: "header", text: plain("Crucible report") },
    section(escapeSlack(`*${clip(card.run, 200)}*`)),
    { type: "context", elements: summary.slice(0, 10).map((line) => markdown(escapeSlack(line))) },
  ];
  if (card.body.trim()) blocks.push(section(card.body));
  if (card.result) {
    const { name, status, output = {} } = card.result;
    blocks.push({ type: "divider" }, section(escapeSlack(`*${name}*: ${status}`)));
    const fields = Object.entries(output).map(([field, value]) =>
      markdown(fieldText(field, value))
    );
    while (fields.length > 0) {
      blocks.push({ type: "section", fields: fields.splice(0, FIELDS_PER_SECTION) });
    }
  }
  if (card.runUrl) {
    const button = { type: "button", text: plain("Open the run"), url: card.runUrl };
    blocks.push({ type: "actions", elements: [button] });
  }
  return blocks;
}

function accentColor({ result, severityField }: Card): string | undefined {
  if (result && FAILURES.includes(result.status)) return "danger";
  return ACCENTS.find((accent) => accent === result?.output?.[severityField!]);
}

function section(text: string): JsonObject {
  return { type: "section", text: markdown(text) };
}

/** Without `verbatim`, Slack would turn a bare `@channel` into a mention. */
function markdown(text: string): JsonObject {
  return { type: "mrkdwn", text, verbatim: true };
}

function plain(text: string): JsonObject {
  return { type: "plain_text", text };
}
