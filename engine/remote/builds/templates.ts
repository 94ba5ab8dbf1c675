import { UserError } from "../../../dsl/errors.ts";
import { objectOf, own } from "../../../dsl/json.ts";
import { didYouMean } from "../../../dsl/suggest.ts";
import { parseImage } from "../cluster/registry/mod.ts";
import type { BuildSettings } from "../../pack/manifest/mod.ts";

type Values = Record<string, string>;

/** The `builds.<name>.digest_ref` values, once `deps` is known to match `needs`. */
export function dependencyValues(name: string, needs: string[], deps: Values): Values {
  const stray = Object.keys(deps).find((dep) => !needs.includes(dep));
  if (stray !== undefined) {
    throw new UserError(`the build "${name}" does not need "${stray}"${didYouMean(stray, needs)}`);
  }
  return Object.fromEntries(needs.map((need) => {
    const image = own(deps, need);
    if (!image || !parseImage(image).digest) {
      throw new UserError(
        `the build "${name}" needs "${need}"; build that first, and pass what it prints ` +
          `as --dep ${need}=IMAGE@sha256:...`,
      );
    }
    return [`builds.${need}.digest_ref`, image];
  }));
}

export function expandSettings(settings: BuildSettings, given: Values): BuildSettings {
  const image = expand(settings.image, given);
  const values = { ...given, image };
  const each = <T extends Values>(table: T) =>
    objectOf(Object.entries(table).map(([key, text]) => [key, expand(text, values)])) as T;
  const { cluster, local, github } = settings;
  return {
    ...settings,
    image,
    cluster: cluster && each(cluster),
    local: local && each(local),
    github: github && { ...github, inputs: each(github.inputs) },
  };
}

/** One pass, so that a value which looks like a template stays as it is. */
function expand(template: string, values: Values): string {
  return template.replace(/\{\{([^}]*)\}\}/g, (written, name) => {
    const value = own(values, name.trim());
    if (value === undefined) throw new UserError(`${written} cannot be used in "${template}"`);
    return value;
  });
}

/** Each dependency's image as a build argument: `base-image` is `BASE_IMAGE_DIGEST_REF`. */
export function buildArguments(deps: Values = {}): string[] {
  return Object.entries(deps).map(([name, image]) =>
    `--build-arg=${name.toUpperCase().replace(/\W/g, "_")}_DIGEST_REF=${image}`
  );
}
