import { join } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { missingSecrets, type Secrets } from "../secrets.ts";

/** The named secrets as variables. One declared with a `path` is the name of a file in `dir`. */
export function credentials(
  secrets: Secrets,
  names: string[],
  dir: string,
): Record<string, string> {
  const all = secrets.all.filter(({ name }) => names.includes(name));
  const [missing] = missingSecrets({ ...secrets, all });
  if (missing) throw new UserError(missing);
  return Object.fromEntries(all.map(({ variable, path, value = "" }) => {
    if (!path) return [variable, value];
    Deno.writeTextFileSync(join(dir, variable), value, { mode: 0o600 });
    return [variable, join(dir, variable)];
  }));
}
