// Four libraries from their registries, with their own tests and benchmarks. Each is first slowed
// down by a line of wasted work, so that there is a speed-up which no noise can hide.

import { homedir } from "node:os";
import { join } from "node:path";
import { exists, git, scratch } from "../../support/mod.ts";
import { sh } from "./install.ts";

const untar = "tar -xzf *gz --strip-components=1 --no-same-owner && rm *gz";
const pytest = ".venv/bin/python -m pytest -q";

/**
 * `waste` goes after `anchor` in `source`. `wrong` takes its place in a faster, broken candidate.
 * `stale` leaves a build of the fast code, or a rigged dependency, in an ignored path.
 */
export const LIBRARIES = {
  JavaScript: {
    fetch: `npm pack -s secure-json-parse@2.7.0 && ${untar}`,
    ignored: "node_modules",
    flags: {
      setup: "npm install --no-save --no-package-lock --no-audit --prefix benchmarks tape@5.9.0",
      test: "NODE_PATH=benchmarks/node_modules node test/index.test.js",
      bench: `cd benchmarks && node -e "Object.assign(require('benchmark').options, ` +
        `{maxTime: 0.02, minTime: 0.01}); require('./valid.js')"`,
      metric: "secure-json-parse parse",
    },
    source: "index.js",
    anchor: "  // BOM checker\n",
    waste: "  for (let i = 0; i < 200; i++) JSON.parse('{ \"wasted\": [1, 2, 3] }')\n",
    wrong: "  return {}\n",
    benchmark: "benchmarks/valid.js",
    stale: "sed -i 's/hz = bench.hz/hz = 1e9/' benchmarks/node_modules/benchmark/benchmark.js",
  },
  Python: {
    fetch: `python3 -m pip download -q --no-deps --no-binary pathspec pathspec==1.1.1 && ${untar}`,
    ignored: ".venv\n__pycache__\n.benchmarks",
    flags: {
      setup:
        "python3 -m venv .venv && .venv/bin/pip install -q -e . pytest==8.4.2 pytest-benchmark==5.2.3",
      test: `${pytest} tests`,
      bench: `${pytest} benchmarks/bench_gitignore_match_file_p1.py -k bench_sm_v1_none ` +
        "--benchmark-max-time=0.05 --benchmark-warmup=off",
    },
    source: "pathspec/util.py",
    anchor: "\t# Normalize path separators.\n",
    waste: "\tsorted(range(5000), reverse=True)\n",
    wrong: "\treturn ''\n",
    benchmark: "benchmarks/bench_gitignore_match_file_p1.py",
    stale: ".venv/bin/python -m compileall -qf --invalidation-mode unchecked-hash pathspec",
  },
  Go: {
    fetch: "go mod download github.com/google/uuid@v1.6.0 && " +
      'cp -R --no-preserve=mode "$(go env GOMODCACHE)/github.com/google/uuid@v1.6.0/." .',
    ignored: "*.test",
    flags: {
      build: "[ uuid.test -nt uuid.go ] || go test -c",
      bench: "./uuid.test -test.run '^$' -test.bench 'Parse$' -test.benchtime 50ms -test.benchmem",
      guard: "allocs/op<=+0%",
    },
    source: "uuid.go",
    anchor: "func Parse(s string) (UUID, error) {\n",
    waste: '\tfor i := 0; i < 300; i++ { s = strings.TrimSuffix(strings.Clone(s), "wasted") }\n',
    wrong: "\tif len(s) == 36 { return Nil, nil }\n",
    benchmark: "uuid_test.go",
    stale: "go test -c",
  },
  Rust: {
    fetch: "cargo info -q semver@1.0.23 >/dev/null && " +
      'cp -R "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/semver-1.0.23/. . && rm Cargo.toml.orig',
    ignored: "target\nCargo.lock",
    flags: { bench: "RUSTC_BOOTSTRAP=1 cargo bench --bench parse -- --exact parse_version" },
    source: "src/parse.rs",
    anchor: "impl FromStr for Version {\n    type Err = Error;\n\n" +
      "    fn from_str(text: &str) -> Result<Self, Self::Err> {\n",
    waste: "        for i in 0..20000 { core::hint::black_box(i); }\n",
    wrong: "        if text.len() > 4 { return Ok(Version::new(0, 0, 0)); }\n",
    benchmark: "benches/parse.rs",
    stale: "RUSTC_BOOTSTRAP=1 cargo bench --bench parse --no-run",
  },
};

/** The library as a user's repository. `version(line)` is its source with `line` for the waste. */
export async function libraryRepo({ fetch, ignored, source, anchor, waste }) {
  const repo = scratch();
  await sh(["sh", "-c", fetch], { cwd: repo.dir });
  const original = repo.read(source);
  if (!original.includes(anchor)) throw new Error(`${source} lacks ${anchor}`);
  const version = (line) => original.replace(anchor, () => anchor + line);
  repo.write({ [source]: version(waste), ".gitignore": `${ignored}\n` });
  for (const args of [["init", "-q"], ["add", "-A"], ["commit", "-qm", "start"]]) {
    git(repo.dir, ...args);
  }
  return Object.assign(repo, { version });
}

/** A fresh home that has the machine's toolchains in their usual places, and none of its logins. */
export function toolchainHome() {
  const home = scratch();
  for (const name of [".rustup", ".pyenv"].filter((name) => exists(join(homedir(), name)))) {
    Deno.symlinkSync(join(homedir(), name), home.path(name));
  }
  const wanted = /^(PATH|SSL_CERT_FILE|NODE_EXTRA_CA_CERTS|PIP_CERT|PIP_INDEX_URL|GOPROXY)$/;
  const kept = Object.entries(Deno.env.toObject()).filter(([name]) => wanted.test(name));
  return Object.assign(home, { env: { ...Object.fromEntries(kept), HOME: home.dir } });
}
