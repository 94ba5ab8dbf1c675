import * as z from "zod/mini";
import {
  fileName,
  flag,
  freeForm,
  innerPath,
  list,
  matching,
  optional,
  preset,
  repoSlug,
  required,
  section,
  string,
  text,
} from "./fields.ts";

export const repo = optional(
  "The repository to work on. A loop needs it; without it a playbook's workspace starts empty.",
  z.strictObject({
    url: optional("A remote to clone. Give this or `path`.", text),
    path: optional("A local repository to clone. Only committed files come along.", text),
    ref: optional("The branch, tag or commit to check out, if not the default branch.", text),
    overrides: optional("Has no effect.", freeForm),
  }),
);

const carriedPath = matching(
  /^(?!\/)(?!(.*\/)?\.\.?(\/|$)).+$/,
  'must be a relative path without a "." or ".." part',
);

const inject = z.strictObject({
  src: required("The file to copy, from the pack.", text),
  dst: required("Where the copy goes in the workspace.", innerPath),
  frozen: flag("Copy it again before every attempt and measurement, so edits never count.", true),
});

const artifact = z.strictObject({
  path: required("A file or folder in the workspace.", carriedPath),
  embed: optional("A file name. The newest match is uploaded and shown in the PR.", fileName),
  upload: optional("A file name. The newest match is uploaded.", fileName),
  title: optional("The heading over the embedded file, if not `path`.", string),
});

export const workspace = section("The checkout that tasks run in.", {
  dir: preset("Where the checkout lives.", text, "workspace"),
  setup_cmd: optional(
    "Runs in the pack folder in place of the clone, and must create `dir`.",
    text,
  ),
  prepare_cmd: optional("Runs in every new tree, to install dependencies.", text),
  cwd: optional(
    "The folder of the checkout in which `prepare_cmd` and the judge's commands start.",
    innerPath,
  ),
  inject: list(
    "Pack files to copy in. A string is a file, folder or glob, frozen at the same path.",
    z.union([innerPath, inject]),
  ),
  carry_forward: list(
    "Untracked paths that survive a discard and stay out of commits.",
    carriedPath,
  ),
  artifact: list("Paths that are carried forward and also published.", artifact),
});

export const composite = optional(
  "Makes this a composite: one loop over the repositories of several packs.",
  z.strictObject({ name: required("The composite's name.", text) }),
);

export const component = list(
  "The packs of a composite: two or more.",
  z.strictObject({
    domain: required("A folder beside this pack, with its own `crucible.toml`.", fileName),
    workspace_dir: optional("Its folder in the shared workspace, if not `domain`.", carriedPath),
    pr_repo: optional("Where its pull request goes, as `owner/repo`.", repoSlug),
  }),
);
