// Asks the bound decision model all of a route's questions in one request.

import { join } from "node:path";
import { messageOf } from "../../../../dsl/errors.ts";
import { type Json, type JsonObject, objectOf, own, parseJson } from "../../../../dsl/json.ts";
import type { Decider } from "../../../../dsl/plan/mod.ts";
import type { Job, Outcome } from "../../executor/mod.ts";
import { rowName } from "../../../journal/events.ts";
import { filesPath } from "../../../journal/paths.ts";
import type { Host } from "../host.ts";
import { passed } from "../outcomes.ts";
import { postJson } from "../post.ts";
import { type Asked, BadDecision, recordAnswer } from "./answers.ts";
import { PROTOCOLS, readReply } from "./protocols.ts";

export async function askModel(
  asked: Asked[],
  { minConfidence, files }: Extract<Decider, { kind: "model" }>,
  job: Job,
  host: Host,
): Promise<Outcome> {
  const binding = host.decision;
  if (!binding) throw new BadDecision("no decision model is bound; set CRUCIBLE_INFERENCE");
  const key = binding.key_env && own(host.env, binding.key_env)?.trim();
  if (binding.key_env && !key) {
    throw new BadDecision(`${binding.key_env}, which holds the decision model's key, is not set`);
  }
  const protocol = PROTOCOLS[binding.protocol];
  const state = files.length === 0
    ? job.inputs
    : objectOf([...Object.entries(job.inputs), ["files", readFiles(files, job, host)]]);
  const reply = await postJson({
    url: binding.url ?? protocol.defaultUrl!,
    body: protocol.request(binding.model, state, asked),
    headers: key ? { authorization: `Bearer ${key}` } : {},
    service: "the decision model",
    timeoutMs: binding.timeoutMs,
  }, job);
  if (typeof reply !== "string") return reply;

  const distributions = readReply(protocol, json(reply, "the decision model's reply"), asked);
  const model = { minConfidence, scoreAskedAs: protocol.scoreAskedAs };
  return passed(objectOf(
    asked.map((each, index) => [each.question.id, recordAnswer(each, distributions[index], model)]),
  ));
}

/** By path. Where several dependencies declare one path, each goes under `<producer>/<path>`. */
function readFiles(paths: string[], job: Job, host: Host): JsonObject {
  const direct = job.files.filter(({ node }) => job.task.dependsOn.includes(node));
  return objectOf(paths.flatMap((path) => {
    const producers = direct.filter((producer) => producer.paths.includes(path));
    return producers.map((producer) => {
      const folder = host.stateDir ? join(host.stateDir, filesPath(job.id, producer)) : ".";
      const text = new TextDecoder().decode(Deno.readFileSync(join(folder, path)));
      const name = `${rowName(producer)}/${path}`;
      return [producers.length > 1 ? name : path, json(host.processes.redact(text), name)] as const;
    });
  }));
}

function json(text: string, what: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    throw new BadDecision(`${what} is not JSON: ${messageOf(error)}`);
  }
}
