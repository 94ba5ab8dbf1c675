import { UserError } from "../../errors.ts";
import * as t from "../argument_types.ts";
import { at, define, optional, required } from "../bind.ts";
import { addTask, NAME, REQUIRED } from "./shared.ts";

const destination = t.mapped({ ...t.dictOf(t.text), name: "dict" }, (entries) => {
  if (JSON.stringify(entries) === '[["kind","slack"]]') return "slack" as const;
  throw new UserError('must be {"kind": "slack"}; whoever starts the run supplies the webhook');
});

export const report = define({
  name: "report",
  doc: "Posts a rendered template after the main graph ends.",
  keywords: {
    ...NAME,
    destination: required(destination, 'Where it goes: `{"kind": "slack"}`.'),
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
        template: at(call, "template", () => compilation.files.embed(args.template)),
        result: args.result,
        severityField: args.severity_field,
      },
      call,
      compilation,
    ),
});
