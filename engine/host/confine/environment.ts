// The variables that enter a sandbox. An environment is where cloud keys are kept, so a variable
// stays outside unless it is known to set up a tool, or the pack names it.

import { type Env, filterEnv } from "../../base/env.ts";

const NAMES = "PATH USER LOGNAME SHELL TERM TZ LANG LANGUAGE NO_COLOR CI CC CXX FC AR LD CPATH " +
  "VIRTUAL_ENV LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH JAVA_HOME JAVA_OPTS JSR_URL NVM_DIR " +
  "CONDA_PREFIX GOROOT GOOS GOARCH GOAMD64 GOGC GODEBUG GOEXPERIMENT GOMAXPROCS GOMEMLIMIT " +
  "GOTOOLCHAIN GOPRIVATE GOSUMDB GONOSUMDB GONOPROXY GOWORK SOURCE_DATE_EPOCH DEVELOPER_DIR SDKROOT";
const PREFIXES =
  "LC_ CRUCIBLE_ RUST CARGO_ CGO_ PYTHON PYTEST_ PYENV_ PIP_ UV_ NODE_ NPM_CONFIG_ " +
  "YARN_ COREPACK_ VOLTA_ DENO_ MAVEN_ GRADLE_ DOTNET_ CMAKE_ CUDA_ NVIDIA_ NCCL_ HIP_ ROCR_ ROCM_ " +
  "TORCH_ PYTORCH_ XLA_ JAX_ OMP_ MKL_ OPENBLAS_ RAYON_ MALLOC_ SSL_CERT_";
const SUFFIXES = "FLAGS _CA_BUNDLE _CAINFO";
const anyOf = (words: string) => `(${words.replaceAll(" ", "|")})`;
const FOR_TOOLS = new RegExp(`^${anyOf(NAMES)}$|^${anyOf(PREFIXES)}|${anyOf(SUFFIXES)}$`, "i");
/** These point at the user's own caches and settings, for which a sandbox has others. */
const REPLACED =
  /^CARGO_(HOME|(BUILD_)?(TARGET|BUILD)_DIR)$|^GRADLE_USER_HOME$|_CACHE(_DIR|_FOLDER)?$|_CONFIG_FILE$|_USERCONFIG$|_PROXY$|^PYTHON(USERBASE|PYCACHEPREFIX)$/i;
const SECRET =
  /token|secret|passw|passphrase|credential(?!-provider)|auth|cookie|webhook|private_|key$|_key_|_(pat|dsn|pwd)$/i;
/** A tool that looks for its own update would be reported as needing that host. */
const NO_UPDATE_CHECKS = {
  npm_config_update_notifier: "false",
  NO_UPDATE_NOTIFIER: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  DENO_NO_UPDATE_CHECK: "1",
};
const URL_LOGIN = /(?<=:\/\/)[^/\s]*@/g;

export function looksSecret(name: string): boolean {
  return SECRET.test(name);
}

export function withoutLogins(text: string): string {
  return text.replace(URL_LOGIN, "");
}

export function withoutUrlLogins(env: Env): Env {
  return Object.fromEntries(Object.entries(env).map(([name, text]) => [name, withoutLogins(text)]));
}

/** `listed` are names from the manifest, in which a `*` stands for any text. */
export function sandboxVariables(host: Env, listed: string[], command = ""): Env {
  const used = new Set([...command.matchAll(/\$\{?(\w+)/g)].map(([, name]) => name));
  const plain = filterEnv(
    host,
    (name) =>
      !looksSecret(name) && !REPLACED.test(name) && (FOR_TOOLS.test(name) || used.has(name)),
  );
  const patterns = listed.map((name) => new RegExp(`^${name.replaceAll("*", ".*")}$`));
  return {
    ...withoutUrlLogins(plain),
    ...filterEnv(host, (name) => patterns.some((pattern) => pattern.test(name))),
  };
}

/**
 * What sends tools to the proxy on this port. `env` holds what they are added to, and `online` says
 * whether the proxy lets anything out.
 */
export function proxyVariables(port: number, env: Env, online: boolean): Env {
  const [url, direct] = [`http://127.0.0.1:${port}`, "localhost,127.0.0.1,::1,0.0.0.0"];
  // Java takes its home from the list of users, whatever HOME says.
  const home = /\s/.test(env.HOME) ? "" : `-Duser.home=${env.HOME} `;
  const java = home + ["http", "https"]
    .map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`).join(" ");
  return {
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    http_proxy: url,
    https_proxy: url,
    NO_PROXY: direct,
    no_proxy: direct,
    YARN_HTTPS_PROXY: url,
    // With this, Node loads its HTTP client at every start, which a timed score would hold.
    ...online && { NODE_USE_ENV_PROXY: "1" },
    ...NO_UPDATE_CHECKS,
    MAVEN_OPTS: `${env.MAVEN_OPTS ?? ""} ${java} -Daether.connector.http.useSystemProperties=true`,
    GRADLE_OPTS: `${env.GRADLE_OPTS ?? ""} ${java}`,
  };
}
