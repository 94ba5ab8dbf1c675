// Takes readings of trees. The loop, the holdout, the broker, `check` and `verify` all measure here.
// A tree is set up and built once each time it arrives on the stage, and tested once in all.

import { join } from "node:path";
import type { Segment } from "../../journal/loop_state.ts";
import type { Tree } from "../workspace/mod.ts";
import { listPreparations } from "../workspace/tree/prepare.ts";
import { describeExit } from "../../base/process/mod.ts";
import { clip } from "../../base/text/format.ts";
import { plainLines } from "./formats/mod.ts";
import { redirectInstalls } from "./installs.ts";
import {
  type Call,
  DEFAULT_LIMIT_SECS,
  type JudgeHost,
  judgeLimit,
  limitAfter,
  measure,
  type Measured,
  type MeasureOptions,
  requireStep,
  runStep,
  startFolder,
} from "./measure.ts";
import type { Reading } from "./reading.ts";

const PROFILE_OUTPUT_SIZE = 4 * 1024 * 1024;
const PROFILE_LENGTH = 6000;

/** One stay of a tree's files in a folder. */
export interface Held {
  tree: Tree;
  /** `prepare_cmd` has run on these files, or on ones that differ in nothing it depends on. */
  prepared: boolean;
  /** Why the files could not be put in place. */
  fault?: Reading;
}

export interface BenchCall extends MeasureOptions {
  /** The tree that this one is being compared with, which should stay where it is. */
  rival?: string;
}

/** Where trees are measured. */
export interface Stage {
  /** Gives the same object for as long as the files of the tree `id` have stayed in place. */
  hold(id: string, call: BenchCall): Promise<Held>;
}

interface Built {
  tree: Tree;
  env: Record<string, string>;
  fault?: Reading;
  hasRun?: boolean;
}

export class Bench {
  readonly #built = new WeakMap<Held, Built>();
  #tested?: { id: string; fault?: Reading };

  constructor(private readonly host: JudgeHost, private readonly stage: Stage) {}

  /** Each of these gives an invalid reading if the tree fails. All throw as `measure` does. */
  async build(id: string, call: BenchCall): Promise<Reading | undefined> {
    return (await this.#ready(id, call)).fault;
  }

  /** Builds and tests a candidate, unless it was the last to be. */
  async admit(id: string, call: BenchCall): Promise<Reading | undefined> {
    if (this.#tested?.id !== id) this.#tested = { id, fault: (await this.test(id, call)).fault };
    return this.#tested.fault;
  }

  /** `secs` is there if the tests ran. */
  async test(id: string, call: BenchCall): Promise<{ fault?: Reading; secs?: number }> {
    const { manifest } = this.host;
    const { tree, env, fault } = await this.#ready(id, call);
    const command = manifest.judge!.test_cmd;
    if (fault || command === undefined) return { fault };
    await tree.restoreFrozen();
    return await requireStep(this.host, "the tests fail", {
      ...call,
      command,
      cwd: startFolder(manifest, tree.dir),
      env: { ...env, ...call.env },
      limitSecs: testLimit(call.segment),
      subject: { step: "test_cmd", tree: tree.dir },
    });
  }

  async read(id: string, call: BenchCall): Promise<Measured> {
    const built = await this.#ready(id, call);
    if (built.fault) return { reading: built.fault, secs: 0 };
    const options = { ...call, env: { ...built.env, ...call.env } };
    const isFirst = !built.hasRun;
    built.hasRun = true;
    const measured = await measure(this.host, built.tree, options);
    // A first run also compiles and fills caches, and its wall time would count that.
    const wasCold = isFirst && measured.scale?.format === "wall";
    if (!wasCold || this.host.manifest.judge!.exact) return measured;
    return await measure(this.host, built.tree, { ...options, scale: measured.scale });
  }

  /** What `profile_cmd` prints. A profile has its hottest lines first, so this is its start. */
  async profile(id: string, call: BenchCall): Promise<string> {
    const { manifest } = this.host;
    const { tree, env, fault } = await this.#ready(id, call);
    if (fault) return fault.note;
    const { exit } = await runStep(this.host, {
      ...call,
      command: manifest.judge!.profile_cmd!,
      cwd: startFolder(manifest, tree.dir),
      env,
      limitSecs: 3 * judgeLimit(manifest.judge!, call.segment),
      tailSize: PROFILE_OUTPUT_SIZE,
      subject: { step: "profile_cmd", tree: tree.dir },
    });
    if (exit.code !== 0) return `profile_cmd failed: ${describeExit(exit)}`;
    return clip(plainLines(exit.stdout.trim() || exit.stderr).join("\n").trim(), PROFILE_LENGTH);
  }

  async #ready(id: string, call: BenchCall): Promise<Built> {
    const held = await this.stage.hold(id, call);
    if (!this.#built.has(held)) this.#built.set(held, await this.#setUp(held, call));
    return this.#built.get(held)!;
  }

  async #setUp({ tree, prepared, fault }: Held, call: Call): Promise<Built> {
    const { manifest } = this.host;
    const run = async (key: string, failed: string, command: string, cwd: string, env = {}) => {
      await tree.restoreFrozen();
      const subject = { step: key, tree: tree.dir };
      const step = { ...call, command, cwd, env, subject, limitSecs: DEFAULT_LIMIT_SECS };
      return (await requireStep(this.host, failed, step)).fault;
    };
    for (const { command, folder, cwd = "" } of prepared ? [] : listPreparations(manifest)) {
      fault ??= await run(
        "prepare_cmd",
        "prepare_cmd failed",
        command,
        join(tree.dir, folder, cwd),
      );
    }
    const env = await redirectInstalls(this.host, tree.dir);
    const { build_cmd } = manifest.judge!;
    if (build_cmd !== undefined) {
      fault ??= await run(
        "build_cmd",
        "the build failed",
        build_cmd,
        startFolder(manifest, tree.dir),
        env,
      );
    }
    return { tree, env, fault };
  }
}

/** A candidate can make the tests hang. */
function testLimit(segment?: Segment): number {
  return limitAfter(segment?.calibration?.test_secs);
}
