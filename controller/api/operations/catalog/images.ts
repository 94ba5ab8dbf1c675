import * as z from "zod";
import { operation } from "../operation.ts";
import { columns } from "../support.ts";
import { pinnedPack } from "../../../catalog/packs/store.ts";
import { currentCatalog, imageFindings } from "../../../catalog/images/catalog.ts";

export const IMAGE_OPERATIONS = [
  operation({
    name: "list_images",
    summary: "List the catalog of sandbox images, with what each has",
    route: "GET /images",
    action: "platform:read",
    handler: currentCatalog,
    command: {
      name: "images",
      text: ({ items, problems }) =>
        [
          columns(items.map(({ image, capabilities }) => [
            image,
            capabilities ? Object.keys(capabilities.predicates).join(" ") : "no label",
          ])) || "none",
          ...problems,
        ].join("\n"),
    },
  }),
  operation({
    name: "check_playbook_image",
    summary: "Show whether a playbook's sandbox image would be admitted",
    route: "GET /playbooks/{id}/image",
    input: z.strictObject({ id: z.string().describe("the playbook") }),
    action: "playbook:read",
    handler: async (context, { id }) =>
      imageFindings(context, (await pinnedPack(context.db, id)).description),
    command: {
      name: "playbook-image",
      text: ({ problems, warnings }) => [...problems, ...warnings].join("\n") || "admitted",
    },
  }),
];
