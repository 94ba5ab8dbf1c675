// Gathers samples/*.ts. A file there may export:
//
//   default   { [operation name]: { who, input?, body?, status?, open? } }
//     who     the actors who may (see who.ts); all others must be refused
//     input   (world, actor) => the operation's input. It is called anew for each actor who may,
//             so an operation that uses something up can ask for `await world.fresh(type)`
//     body    the bytes of an upload
//     status  what those who may are answered, if that is not a success
//     open    the input names something that everyone may know of
//   fixtures  { [resource type]: async (world) => id }, each making a new one owned by world.team.
//             `await world.the(type)` is one that is kept. Put `world.name()` in what it is called:
//             no stranger may ever be told that. Transfer and shares then need no sample.
//   env       settings for the controller

import { OWNED } from "../../../../controller/access/teams/owned.ts";
import { fresh, the } from "./inputs.ts";
import { OWNERS } from "./who.ts";

const folder = new URL("samples/", import.meta.url);
const files = await Promise.all(
  Array.from(Deno.readDirSync(folder), ({ name }) => name).sort()
    .map((name) => import(new URL(name, folder).href)),
);
const merged = (key) => Object.assign({}, ...files.map((file) => file[key]));

export const ENV = merged("env");
export const FIXTURES = merged("fixtures");
export const SAMPLES = Object.assign(
  {},
  ...OWNED.filter(({ type, path }) => path && FIXTURES[type]).map(ownershipSamples),
  merged("default"),
);

function ownershipSamples({ type, parent }) {
  const owners = (input) => ({ who: OWNERS, input });
  return {
    ...!parent && {
      [`transfer_${type}`]: owners(fresh(type, { owner: "team:annex" })),
      [`preview_${type}_transfer`]: owners(the(type, { owner: "team:annex" })),
    },
    [`list_${type}_shares`]: owners(the(type)),
    [`share_${type}`]: owners(the(type, { grantee: "team:annex" })),
    [`unshare_${type}`]: owners(fresh(type, { grantee: "user:viewer" })),
  };
}
