// The rules of docs/architecture.md that a reader cannot see from any one file.

import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "./support/mod.ts";

const IMPORT =
  /^(?:import|export)( type)?\b[^;"]*?from "([^"]+)"|^import "([^"]+)"|\bimport\("([^"]+)"\)/gm;

const sources = new Map(
  globSync("{dsl,engine,controller,ui}/**/*.{ts,tsx}", { cwd: ROOT }).map((path) => {
    const text = Deno.readTextFileSync(join(ROOT, path));
    const imports = [...text.matchAll(IMPORT)].map(([, type, ...specifiers]) => {
      const specifier = specifiers.join("");
      return {
        typeOnly: Boolean(type),
        to: specifier.startsWith(".") ? join(dirname(path), specifier) : specifier,
      };
    });
    return [path, { code: text.replace(/^\s*(\/\/|\/?\*).*$/gm, ""), imports }];
  }),
);

const layerOf = (path) => path.split("/")[0];
const offenders = (test) =>
  [...sources].filter(([path, source]) => test(path, source)).map(([path]) => path);

Deno.test("imports run one way: dsl, then engine, then controller", () => {
  const allowed = {
    dsl: ["dsl"],
    engine: ["dsl", "engine"],
    controller: ["dsl", "engine", "controller"],
    ui: ["dsl", "engine", "controller", "ui"],
  };
  assert.ok(sources.size > 100);
  assert.deepEqual(
    offenders((path, { imports }) =>
      imports.some(({ to }) => sources.has(to) && !allowed[layerOf(path)].includes(layerOf(to)))
    ),
    [],
  );
});

const FOLDERS = {
  engine: ["base", "pack", "journal", "host", "runtime", "views", "remote", "lanes", "commands"],
  controller: ["base", "access", "catalog", "runs", "dispatch", "pipeline", "api", "commands"],
};

for (const [layer, order] of Object.entries(FOLDERS)) {
  Deno.test(`each folder of ${layer}/ imports only those above it`, () => {
    const rank = (path) => order.indexOf(path.split("/")[1]);
    const inLayer = [...sources].filter(([path]) =>
      layerOf(path) === layer && path !== "engine/mod.ts"
    );
    assert.deepEqual(inLayer.map(([path]) => path).filter((path) => rank(path) < 0), []);
    const upward = inLayer.flatMap(([path, { imports }]) =>
      imports.filter(({ to }) => layerOf(to) === layer && (rank(to) > rank(path) || rank(to) < 0))
        .map(({ to }) => `${path} -> ${to}`)
    );
    assert.deepEqual(upward, []);
  });
}

Deno.test("there is no import cycle", () => {
  const done = new Set();
  function visit(path, trail) {
    assert.ok(!trail.includes(path), [...trail.slice(trail.indexOf(path)), path].join(" -> "));
    if (done.has(path) || !sources.has(path)) return;
    for (const { to } of sources.get(path).imports) visit(to, [...trail, path]);
    done.add(path);
  }
  for (const path of sources.keys()) visit(path, []);
});

Deno.test("the language, the reducer and all that the UI loads are pure", () => {
  const pure = new Set([
    ...offenders((path) => ["dsl", "ui"].includes(layerOf(path))),
    "engine/journal/state.ts",
  ]);
  for (const path of pure) {
    for (const { to, typeOnly } of sources.get(path).imports) {
      if (!typeOnly && sources.has(to)) pure.add(to);
    }
  }
  assert.deepEqual(
    offenders((path, { code, imports }) =>
      pure.has(path) &&
      (/\bDeno\.\w/.test(code) || imports.some(({ to }) => /^node:(?!path)/.test(to)))
    ),
    [],
  );
});

Deno.test("only engine/base/process spawns", () => {
  assert.deepEqual(
    offenders((path, { code }) =>
      !path.startsWith("engine/base/process/") && /Deno\.Command\(|node:child_process/.test(code)
    ),
    [],
  );
});

Deno.test("only commands print, exit or handle signals", () => {
  const effects =
    /\bconsole\.(log|error|warn)\(|Deno\.(exit|exitCode|addSignalListener|stdout|stderr)\b/;
  assert.deepEqual(
    offenders((path, { code }) =>
      !path.includes("/commands/") && layerOf(path) !== "ui" && effects.test(code)
    ),
    [],
  );
});
