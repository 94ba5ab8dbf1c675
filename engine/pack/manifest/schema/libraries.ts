import * as z from "zod/mini";
import { innerPath, list, map, matching, optional, required } from "./fields.ts";

const PLATFORMS = ["linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"] as const;

const name = matching(
  /^(?!crucible$)[a-z][a-z0-9_-]{0,63}$/,
  "must be a letter and up to 63 more of a-z, 0-9, _ and -, other than crucible",
);

export const deps = map(
  "A Git repository of Starlark and prompts, which the workflow reads as `@<name>//path`.",
  z.strictObject({
    git: required(
      "Its URL.",
      matching(
        /^((https|ssh|file):\/\/\S|\w[\w.-]*@[\w.-]+:)/,
        "must be an https, ssh or file URL",
      ),
    ),
    rev: required(
      "A tag, a branch or a commit.",
      matching(/^[^-\s]\S*$/, "must be a Git revision"),
    ),
  }),
  name,
);

export const tools = map(
  "A program to put on commands' `PATH`.",
  z.strictObject({
    url: required(
      "The binary, or a `.tar.gz` of up to 256 MiB. `{platform}` is filled in.",
      matching(/^(https?|file):\/\/\S/, "must be an http, https or file URL"),
    ),
    member: optional("The file in the archive. By default, the tool's name.", innerPath),
    platforms: list("Those to pin. By default, the one that writes the lock.", z.enum(PLATFORMS)),
  }),
  name,
);
