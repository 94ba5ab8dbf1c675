import * as z from "zod/mini";
import { ENDPOINT_RULE, parseEndpoint } from "../endpoint.ts";
import {
  count,
  flag,
  list,
  map,
  matching,
  optional,
  preset,
  required,
  section,
  string,
  text,
} from "./fields.ts";

const endpoint = z.string().check(z.refine((text) => Boolean(parseEndpoint(text)), ENDPOINT_RULE));

const quantity = matching(
  /^(?=[\d.]*[1-9])(\d+(\.\d*)?|\.\d+)([numkMGTPE]|[KMGTPE]i|[eE][+-]?\d+)?$/,
  "must be a positive Kubernetes quantity, such as 500m or 16Gi",
);

export const confine = section("What the sandbox opens, for turns and for commands.", {
  read_only: list("Further paths to read. A relative one is in the pack.", text),
  read_write: list("Further paths to read and write.", text),
  hosts: list(
    "Further hosts to reach, as `host[:port]`. `openshell` turns get them too.",
    endpoint,
  ),
  env: list(
    "Further variables to pass in. A `*` stands for any text.",
    matching(/^[\w*]+$/, "must be an environment variable's name"),
  ),
  unconfined: list("Commands that run outside it: keys such as `apply_cmd`, or tasks.", text),
});

export const bubblewrap = section("What the sandbox opens for turns alone.", {
  network: flag("Whether the agent may reach any host at all, its model included.", true),
  read_only: list("Further paths that the agent may read.", text),
  read_write: list("Further paths that the agent may read and write.", text),
});

export const openshell = section("The policy of `openshell` turns.", {
  endpoints: list("Allowed egress, as `host[:port[:access[:protocol[:enforcement]]]]`.", endpoint),
  binaries: list("Programs that may open connections.", text),
  inherit_defaults: flag("Add to the built-in endpoints and programs, not replace them.", true),
  deny_endpoints: list("Endpoints to remove, by exact text.", text),
  deny_binaries: list("Programs to remove, by exact text.", text),
  read_only_paths: list("Paths in the image that the agent may read and run.", text),
});

export const sandbox = map(
  'A sandbox for the tasks that say `sandbox = "<name>"`. They get only what it lists.',
  z.strictObject({
    image: required("Its container image.", text),
    secrets: list("Names of `[[secret]]` entries that are delivered as variables.", text),
    relays: list("The `dest` of each `[[agent.relay]]` to deliver.", text),
    mcp: list("Names of `[mcp]` servers.", text),
    endpoints: list("Egress on top of `[agent.openshell]`.", endpoint),
    broker: flag("Whether it may call the broker."),
  }),
);

export const relay = list(
  "A file made on the host and put in the sandbox, outside the repository. Give one source.",
  z.strictObject({
    dest: required("Its path in the sandbox.", text),
    template: optional(
      "Its text, with `${env:..}`, `${file:..}`, `${file64:..}` and `${cmd:..}` filled in.",
      string,
    ),
    from_file: optional("A host file to copy.", text),
    from_cmd: optional("A host command whose output is the file.", text),
  }),
);

export const resources = optional(
  "What an `openshell` sandbox is given.",
  z.strictObject({
    gpus: preset("The number of GPUs.", count, 0),
    cpu: optional("CPU, as a Kubernetes quantity such as `500m`.", quantity),
    memory: optional("Memory, as a Kubernetes quantity such as `16Gi`.", quantity),
    node_selector: map("Labels that its node must have.", string),
  }),
);
