// Where results and images go.

import * as z from "zod/mini";
import {
  duration,
  envName,
  list,
  map,
  optional,
  preset,
  repoSlug,
  required,
  section,
  string,
  text,
} from "./fields.ts";

const platform = preset("The platform to build for.", text, "linux/amd64");

export const publish = section("Where kept work goes.", {
  pr_repo: optional("The `owner/repo` that gets a draft PR. Beats `--pr-repo`.", repoSlug),
});

export const dispatch = section("Where the controller runs this pack.", {
  target: optional("The name of a dispatch target.", text),
});

export const deployTarget = z.strictObject({
  deploy_name: optional("Becomes `FORGE_DEPLOY_NAME`.", text),
  env: map("Further variables for the pod and the broker.", string, envName),
  buildah: optional(
    "How a candidate's image is built.",
    z.strictObject({
      registry: required("Becomes `FORGE_REGISTRY`.", text),
      dockerfile: required("Becomes `FORGE_DOCKERFILE`.", text),
      platform,
    }),
  ),
});

const recipe = z.strictObject({
  containerfile: required("The Containerfile's path in the repository.", text),
  context: preset("The build context's path in the repository.", text, "."),
  platform,
});

const local = z.extend(recipe, {
  platform: optional("The platform to build for, if not this machine's.", text),
  tool: optional("The builder, if not the first found.", z.enum(["buildah", "podman", "docker"])),
});

const artifactDigest = z.strictObject({
  from: required("Where the digest is.", z.enum(["artifact"])),
  name: required("The artifact's name.", text),
  path: required("The file in it.", text),
});

const github = z.strictObject({
  repo: required("The `owner/repo` that holds the workflow.", repoSlug),
  workflow: required("The workflow's file name.", text),
  ref: preset("The ref to run it on.", text, "main"),
  inputs: map("The workflow's inputs, as templates.", string),
  outputs: section("How the run and its image are found.", {
    digest: preset(
      "Where the digest is read. The table form loads, but a build refuses it.",
      z.union([z.enum(["registry-tag"]), artifactDigest]),
      "registry-tag",
    ),
    correlation: preset(
      "How the dispatched run is recognised.",
      z.enum(["run-name", "dispatch-window"]),
      "run-name",
    ),
  }),
});

export const build = map(
  "An image for `crucible build`. Its image, paths and inputs may use `{{ sha }}`, `{{ tag }}`, " +
    "`{{ image }}`, `{{ correlation_id }}` and `{{ builds.<name>.digest_ref }}`.",
  z.strictObject({
    backend: required(
      "Where it is built. Needs the matching table below.",
      z.enum(["cluster", "github-actions", "local"]),
    ),
    image: required("The repository to push to, without a tag.", text),
    timeout: preset("The build's time limit.", duration, "30m"),
    needs: list("Builds whose digests this one uses.", text),
    watch: section("What calls for a rebuild.", {
      paths: list("Globs of the build's inputs. With none, it always builds.", text),
    }),
    cluster: optional("A build in a Kubernetes Job.", recipe),
    local: optional("A build on this machine. Without it, `cluster` is used.", local),
    github: optional("A build by GitHub Actions.", github),
  }),
);
