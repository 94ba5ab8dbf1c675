// The user's settings for package managers and Git. A sandbox gets copies without their
// credentials, and set-up may reach the mirrors that they name.

import { join } from "node:path";
import type { Env } from "../../base/env.ts";
import { iniSections } from "../../base/files.ts";
import { endpointText, urlEndpoint } from "../../pack/manifest/endpoint.ts";
import { textAt } from "../workspace/files.ts";
import { looksSecret, withoutLogins, withoutUrlLogins } from "./environment.ts";

export const REGISTRIES = [
  ...["registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "jsr.io", "npm.jsr.io"],
  ...["pypi.org", "files.pythonhosted.org", "conda.anaconda.org", "repo.anaconda.com"],
  ...["crates.io", "index.crates.io", "static.crates.io", "proxy.golang.org", "sum.golang.org"],
  ...["repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org"],
  ...["plugins-artifacts.gradle.org", "rubygems.org", "index.rubygems.org", "api.nuget.org"],
];

const MIRROR_VARIABLE =
  /^(npm_config_\w*registry|(YARN|COREPACK|BUN)_\w*REGISTRY\w*|JSR_URL|(PIP|UV)_\w*(INDEX\w*|FIND_LINKS)|CARGO_REGISTRIES_\w+_INDEX|GOPROXY)$/i;
const SYSTEM_FILES = ["/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/npmrc", "/etc/uv/uv.toml"];
/** These would lead a tool past the sandbox's proxy, or to a folder that it cannot write. */
const NOT_COPIED = /^((https?[-_]?)?proxy|cache(-?dir|Folder)?|store-dir|target-dir|prefix)$/i;
const GO_ENV = ".config/go/env";

export interface Settings {
  /** By their place under the home folder. */
  files: Record<string, string>;
  /** As entries of `[confine].hosts`. */
  mirrors: string[];
  /** Go's variables, from its file and the environment, without logins. */
  go: Env;
}

export function usersSettings(env: Env): Settings {
  const home = env.HOME ?? "/";
  const config = env.XDG_CONFIG_HOME ?? join(home, ".config");
  const cargo = env.CARGO_HOME ?? join(home, ".cargo");
  const inHome = [".yarnrc", ".yarnrc.yml", ".pip/pip.conf", ".condarc", ".m2/settings.xml"];
  const sources = {
    ...Object.fromEntries(inHome.map((name) => [name, join(home, name)])),
    ".npmrc": env.NPM_CONFIG_USERCONFIG ?? env.npm_config_userconfig ?? join(home, ".npmrc"),
    ".config/pip/pip.conf": env.PIP_CONFIG_FILE ?? join(config, "pip/pip.conf"),
    ".config/uv/uv.toml": env.UV_CONFIG_FILE ?? join(config, "uv/uv.toml"),
    ".cargo/config.toml": join(cargo, "config.toml"),
    ".cargo/config": join(cargo, "config"),
    [GO_ENV]: env.GOENV ?? join(config, "go/env"),
  };
  const files: Record<string, string> = Object.fromEntries(
    Object.entries(sources).map(([name, path]) => [name, withoutCredentials(read(path))])
      .filter(([, text]) => text.trim()),
  );
  const named = Object.entries(env).filter(([name]) => MIRROR_VARIABLE.test(name));
  const texts = [
    ...Object.values(files),
    ...SYSTEM_FILES.map((path) => withoutCredentials(read(path))),
    ...named.map(([, value]) => withoutLogins(value)),
  ];
  const urls = texts.flatMap((text) => text.match(/(?<!xmlns\S*)https?:\/\/[\w.:[\]-]+/g) ?? []);
  const goFile = [...(files[GO_ENV] ?? "").matchAll(/^(\w+)=(.*)$/gm)].map(([, ...pair]) => pair);
  const git = iniSections(read(join(home, ".gitconfig")), (name) => /^(user|init)$/i.test(name));
  return {
    files: { ...files, ...git && { ".gitconfig": git } },
    mirrors: [
      ...new Set(
        urls.filter((url) => URL.canParse(url)).map((url) => endpointText(urlEndpoint(url))),
      ),
    ],
    go: { ...Object.fromEntries(goFile), ...withoutUrlLogins(env) },
  };
}

function read(path: string): string {
  try {
    return (textAt(Deno.realPathSync(path)) ?? "").replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
  } catch {
    return "";
  }
}

/** Comments go too, since that is where an old token stays. */
function withoutCredentials(text: string): string {
  const plain = text.replace(/<!--[^]*?-->|<(servers|proxies|localRepository)>[^]*?<\/\1>/g, "")
    .replace(/\sxsi:schemaLocation="[^"]*"/, "");
  return withoutLogins(plain).split("\n").filter((line) => {
    const keys = [...line.matchAll(/([\w.-]+)["']?\s*(?:=|:\s|>|\s")/g)].map(([, key]) => key);
    return !/^\s*[#;]/.test(line) && !keys.some((key) => looksSecret(key) || NOT_COPIED.test(key));
  }).join("\n");
}
