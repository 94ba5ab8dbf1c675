// What a run may hold, call and write.

import * as z from "zod/mini";
import {
  count,
  envName,
  fileName,
  list,
  map,
  matching,
  optional,
  preset,
  required,
  section,
  string,
  text,
  toolName,
  variable,
} from "./fields.ts";

export const OUTPUT_KINDS = [
  "draft-pr",
  "tracker-comment",
  "chat-message",
  "image-push",
  "deploy",
  "workflow-dispatch",
  "gpu-capture",
] as const;
export type OutputKind = typeof OUTPUT_KINDS[number];

export const secret = list(
  "A secret that the run needs. The controller or the environment supplies its value.",
  z.strictObject({
    name: required(
      "Its name, unique whatever the case.",
      matching(/^[\w.-]{1,96}$/, "must be 1 to 96 letters, digits, dots, _ or -"),
    ),
    kind: preset(
      "What it holds.",
      z.enum(["opaque", "file", "registry_authfile", "kubeconfig"]),
      "opaque",
    ),
    env: optional("Deliver it as this variable. Only for `opaque`.", variable),
    path: optional("Deliver it as this file. Not together with `env`.", text),
  }),
);

export const capabilities = section("What the run's credentials can do, for a reviewer to read.", {
  secret: list(
    "The reach of one credential.",
    z.strictObject({
      name: required("The credential's name.", text),
      context: required(
        "`agent` if the agent sees it, else `broker`.",
        z.enum(["agent", "broker"]),
      ),
      system: required("The system that it opens.", text),
      scope: required("What it may do there.", text),
    }),
  ),
});

const bounded = matching(/[^*/\s]/, "must not be empty or match everything");

const output = optional(
  "The limit on one kind of write.",
  z.strictObject({
    count: required("The most writes in one run.", count),
    target: optional(
      "Where writes may go: `fixed` or `open`. Every kind but `gpu-capture` needs it.",
      z.strictObject({
        fixed: optional("The one target.", bounded),
        open: optional(
          "A range of targets.",
          z.strictObject({
            scope: required("A glob that the target must match.", bounded),
            param: optional("A workflow parameter that names the target.", text),
          }),
        ),
      }),
    ),
  }),
);

export const outputs = section(
  "Limits on what a run writes through the engine or the broker.",
  Object.fromEntries(OUTPUT_KINDS.map((kind) => [kind, output])) as Record<
    OutputKind,
    typeof output
  >,
);

export const mcp = map(
  "An MCP server that the engine starts for the turns that list it.",
  z.strictObject({
    bin: optional("The server's program.", text),
    catalog: optional("Without `bin`: its name in the image's catalog, if not this key.", fileName),
    args: list("The program's arguments.", string),
    env: map(
      "Its environment variables.",
      string,
      envName.check(z.regex(/^(?!MCP_)/, "must not start with MCP_, which the engine sets")),
    ),
    inherit: list("Variables that it takes from the engine's environment.", variable),
    secrets: list("Credentials that it receives, declared with the `broker` context.", text),
    tools: list("The tools that it should offer, passed as `MCP_TOOLS`.", text),
    log: optional("Has no effect.", z.enum(["off", "error", "warn", "info", "debug", "trace"])),
  }),
  toolName,
);
