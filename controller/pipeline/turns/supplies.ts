// What a turn is given: its model, its token and a login for its repository. A pack's secrets and
// report destinations are left out, since the turn's agent reads a stranger's text.

import type { BackendName } from "../../../engine/pack/manifest/mod.ts";
import { GIT_LOGINS, type GitLogin } from "../../../engine/host/workspace/git/logins.ts";
import { mintToken } from "../../access/auth/authenticate.ts";
import type { Controller } from "../../base/context.ts";
import { type Executor, MARGIN_SECS, type TurnExecution } from "../../base/executor_types.ts";
import {
  type Choice,
  chooseProviders,
  inferenceEnvironment,
} from "../../catalog/providers/choose.ts";
import { gitLogin } from "../../catalog/secrets/deliver.ts";
import { useSecret } from "../../catalog/secrets/registry.ts";
import { boundLogin } from "../../catalog/secrets/repository.ts";
import type { WorkScope } from "../../catalog/secrets/types.ts";
import { sql, values } from "../../base/store/sql.ts";
import type { Assignment } from "./protocol.ts";
import type { TurnRow } from "./store.ts";
import { githubCloneUrl, githubToken } from "../../../engine/base/github_token.ts";

export async function prepareTurn(
  controller: Controller,
  turn: TurnRow,
  { controllerUrl }: Executor,
): Promise<TurnExecution> {
  const { id, kind, max_secs: maxSecs, brief: { overrides: { backend, sandboxImage } } } = turn;
  const model = await inferenceEnvironment(
    await agentProvider(controller, turn),
    (secret) => read(controller, turn, secret),
  );
  const { token, hash } = mintToken("crt");
  const expires_at = sql`now() + make_interval(secs => ${maxSecs + MARGIN_SECS})`;
  const row = values({ hash, turn_id: id, expires_at });
  await controller.db.rows(sql`insert into turn_tokens ${row}`);
  const link = { CRUCIBLE_CONTROLLER_URL: controllerUrl, CRUCIBLE_POD_TOKEN: token };
  const env = { ...model, ...link, CRUCIBLE_TURN_ID: id };
  return { id, kind, maxSecs, backend: backend as BackendName, sandboxImage, env };
}

export async function prepareAssignment(
  controller: Controller,
  turn: TurnRow,
): Promise<Assignment> {
  const { kind, brief, max_cost: maxCost } = turn;
  const [provider] = await agentProvider(controller, turn);
  const cloneUrl = githubCloneUrl(controller.config.env, brief.repo);
  const logins = kind === "text-rank" ? [] : await loginsFor(controller, turn, cloneUrl);
  // A drafted pack names this harness, so that the same provider can run it.
  const overrides = { ...brief.overrides, harness: provider?.harness } as Assignment["overrides"];
  const cloneEnv = { [GIT_LOGINS]: JSON.stringify(logins) };
  return { ...brief, overrides, kind, maxCost, cloneUrl, cloneEnv };
}

/** A `git` binding that fits comes before the controller's own token. */
async function loginsFor(controller: Controller, turn: TurnRow, url: string): Promise<GitLogin[]> {
  const bound = await boundLogin(controller, workScope(turn), url);
  const login = bound
    ? await read(controller, turn, bound.secret_id)
    : githubToken(controller.config.env);
  return login ? [gitLogin(url, login)] : [];
}

function workScope({ owner, brief: { repo } }: TurnRow): WorkScope {
  return { owner, repo, domain: repo };
}

async function agentProvider(controller: Controller, turn: TurnRow): Promise<Choice[]> {
  const choices = await chooseProviders(controller, {
    scope: workScope(turn),
    workload: "autoresearch",
  });
  return choices.filter(({ role }) => role === "agent");
}

function read({ db, config }: Controller, { id, owner }: TurnRow, secret: string): Promise<string> {
  const caller = { actor: `run:${id}`, principal: owner, credential: "run_token" } as const;
  return useSecret({ db, config, caller }, secret, `delivered to the turn ${id}`);
}
