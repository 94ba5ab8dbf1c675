// Puts a controller together, and takes it apart in the opposite order.

import { mkdirSync, rmSync } from "node:fs";
import { FIRST_ADMIN, mintToken } from "../access/auth/authenticate.ts";
import { firstSignInLink } from "../access/auth/sessions.ts";
import { Changes } from "../base/changes.ts";
import type { Config } from "../base/config.ts";
import type { Controller, Log } from "../base/context.ts";
import { holdDataFolder } from "../base/data_folder.ts";
import { readTargets } from "../dispatch/executors/kubernetes/clusters.ts";
import { KubernetesExecutor } from "../dispatch/executors/kubernetes/mod.ts";
import { chooseIsolation } from "../dispatch/executors/local/isolation.ts";
import { LocalExecutor } from "../dispatch/executors/local/mod.ts";
import { createApp } from "../api/http/app.ts";
import { createHooksApp } from "../api/http/hooks.ts";
import { listen } from "../api/http/listen.ts";
import { Metrics } from "../base/metrics.ts";
import { scratchRoot } from "../catalog/packs/inspect.ts";
import { pipelineExtension } from "../pipeline/chores.ts";
import { pipelineSettings } from "../pipeline/settings.ts";
import { cedarAccess } from "../access/policy/mod.ts";
import { reconcile } from "../dispatch/reconciler/mod.ts";
import { openStores } from "../catalog/secrets/stores/mod.ts";
import { openDatabase } from "../base/store/open.ts";

export interface Server extends AsyncDisposable {
  controller: Controller;
  /** Where this process listens. */
  ownUrl: string;
  /** For the first administrator, until one has signed in. */
  signInLink?: string;
}

/** Live runs are not ended with it: the next controller on this data folder takes them over. */
export async function serve(config: Config, log: Log): Promise<Server> {
  const { clusters, names: targets } = await readTargets(config);
  config.allowedHosts.push(...clusters.map(({ controllerUrl }) => new URL(controllerUrl).host));
  await using parts = new AsyncDisposableStack();
  const folder = parts.use(await holdDataFolder(config.dataDir));
  rmSync(scratchRoot(config.dataDir), { recursive: true, force: true, maxRetries: 5 });
  mkdirSync(scratchRoot(config.dataDir), { mode: 0o700 });
  const isolation = targets.includes("local") ? await chooseIsolation(config, log) : () => [];
  const db = parts.use(await openDatabase(config));
  await openStores({ config, db }, log);

  const listener = parts.use(listen(config.address, (request) => app.fetch(request)));
  const ownUrl = listener.url;
  const changes = new Changes();
  const stopping = new AbortController();
  const local = new LocalExecutor({
    config,
    isolation,
    folderId: folder.id,
    controllerUrl: ownUrl,
    onExit: () => changes.notify("work"),
  });
  const controller: Controller = {
    config,
    db,
    changes,
    log,
    access: cedarAccess({ db, config }),
    executors: [],
    metrics: new Metrics(),
    url: config.publicUrl ?? ownUrl,
    operatorToken: mintToken("cro").token,
    signal: stopping.signal,
  };
  const executors = [local, ...clusters.map((it) => new KubernetesExecutor(controller, it))];
  controller.executors = targets.map((name) => executors.find(({ target }) => target === name)!);
  pipelineSettings(controller);
  const app = createApp(controller, ownUrl);
  if (config.hooksAddress) {
    const { url } = parts.use(listen(config.hooksAddress, createHooksApp(controller).fetch));
    config.hooksUrl ??= url;
  }
  const link = await firstSignInLink(controller, FIRST_ADMIN);
  const reconciling = reconcile(controller, pipelineExtension(controller));
  parts.defer(() => {
    stopping.abort();
    return reconciling;
  });
  folder.announce({ url: ownUrl, token: controller.operatorToken });

  const running = parts.move();
  return {
    controller,
    ownUrl,
    signInLink: link?.url,
    [Symbol.asyncDispose]: () => running.disposeAsync(),
  };
}
