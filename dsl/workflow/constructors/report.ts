import { UserError } from "../../errors.ts";
import type { Destination } from "../../plan/types.ts";
import * as t from "../argument_types.ts";
import { at, define, optional, required } from "../bind.ts";
import { addTask, NAME, REQUIRED } from "./shared.ts";

const fields = { ...t.dictOf(t.either(t.text, t.flag)), name: "dict" };

const destination = t.mapped(fields, (entries): Destination => {
  const { kind, ...rest } = Object.fromEntries(entries);
  const only = (...keys: string[]) => Object.keys(rest).every((key) => keys.includes(key));
  const { path, url_env: urlEnv = "REPORT_WEBHOOK_URL", raw = false } = rest;
  if (kind === "slack" && only()) return kind;
  if (kind === "file" && only("path") && typeof path === "string") return { path };
  if (kind === "webhook" && only("url_env", "raw")) {
    if (typeof urlEnv === "string" && typeof raw === "boolean") return { urlEnv, raw };
  }
  throw new UserError(
    'must be {"kind": "slack"}, {"kind": "file", "path": ...} or {"kind": "webhook", "url_env": ' +
      "...}; whoever starts the run supplies a webhook's URL",
  );
});

export const report = define({
  name: "report",
  doc: "Posts or writes a rendered template after the main graph ends.",
  keywords: {
    ...NAME,
    destination: required(
      destination,
      'Where it goes. Its `"kind"` is `"slack"`, `"file"` or `"webhook"`.',
    ),
    template: required(t.text, "The pack path of a Jinja template."),
    result: optional(t.taskName, "The main-graph task whose declared fields the message shows."),
    severity_field: optional(t.text, "The field of `result` that sets the message's colour."),
    ...REQUIRED,
  },
  build: (args, call, compilation) =>
    addTask(
      args,
      {
        kind: "report",
        stage: "epilogue",
        destination: args.destination,
        template: at(call, "template", () => compilation.files.embed(args.template, call.site)),
        result: args.result,
        severityField: args.severity_field,
      },
      call,
      compilation,
    ),
});
