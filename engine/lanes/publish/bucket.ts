// `--results-bucket`: a run's record in S3, kept up to date as it goes.

import { join } from "node:path";
import { JOURNAL_FILE } from "../../journal/mod.ts";
import type { LoopRow } from "../../journal/loop_events.ts";
import { S3 } from "../../remote/s3/client.ts";
import { formatS3Uri, parseS3Prefix, type S3Location } from "../../remote/s3/uri.ts";
import type { Run } from "../../runtime/run/mod.ts";
import { artifactText, findArtifacts, holdsSecret } from "./artifacts.ts";
import { goalSlug, publishedRunId } from "./names.ts";
import { indexEntry, rowsIn, type StoredRow, storedRows } from "./summary.ts";

export interface Progress {
  outcome: string;
  /** The text of RESULTS.md, and the earlier runs' rows in it. */
  results: string;
  earlier: LoopRow[];
}

export class Bucket {
  readonly #s3: S3;
  readonly #root: S3Location;
  readonly #runId: string;
  readonly #goalFolder: string;
  readonly #folder: string;
  /** How many rows have had their diff uploaded. */
  #rowsSent = 0;

  constructor(private readonly run: Run, uri: string) {
    const { state } = run.journal;
    this.#s3 = new S3(run.env);
    this.#root = parseS3Prefix(uri);
    this.#runId = publishedRunId(state);
    this.#goalFolder = `runs/${goalSlug(state.loop.start!.goal)}`;
    this.#folder = `${this.#goalFolder}/${this.#runId}`;
  }

  get uri(): string {
    return formatS3Uri(this.#at(`${this.#folder}/`));
  }

  /** The rows of the runs of this goal before this one, oldest first. */
  async earlierRows(signal: AbortSignal): Promise<StoredRow[]> {
    const read = (path: string) =>
      this.#s3.getText(this.#at(`${this.#goalFolder}/${path}`), { signal });
    const latest = await read("latest.json");
    const runId = latest && JSON.parse(latest).run_id;
    const summary = /^[\w-]+$/.test(runId ?? "") && await read(`${runId}/summary.json`);
    if (!summary) return [];
    const { settings, rows } = this.run.journal.state.loop;
    // On a resume, this run's own rows are among them.
    const own = new Set(rows.map(({ ts }) => ts));
    return rowsIn(summary, settings!.goal).filter(({ ts }) => !own.has(ts));
  }

  /** The pointers go last, so that they never name something that is not there. */
  async upload({ outcome, results, earlier }: Progress, signal: AbortSignal): Promise<void> {
    const { state } = this.run.journal;
    const put = (path: string, text: string, type: string) =>
      this.#s3.put(this.#at(path), text, { signal, contentType: `${type}; charset=utf-8` });
    const putJson = (path: string, value: object) =>
      put(path, `${JSON.stringify(value, null, 2)}\n`, "application/json");
    for (const { iter, candidate, diff } of state.loop.rows.slice(this.#rowsSent)) {
      const name = `iter-${iter}${candidate ? `-${candidate}` : ""}.patch`;
      if (diff) await put(`${this.#folder}/diffs/${name}`, diff, "text/plain");
      this.#rowsSent++;
    }
    const headline = indexEntry(state, outcome);
    const rows = { rows: storedRows(state.loop.rows), earlier_rows: storedRows(earlier) };
    await this.uploadJournal(signal);
    await put(`${this.#folder}/RESULTS.md`, results, "text/markdown");
    await putJson(`${this.#folder}/summary.json`, { ...headline, ...rows });
    const pointer = { ...headline, uri: this.uri };
    await putJson(`index/${this.#runId}.json`, pointer);
    await putJson(`${this.#goalFolder}/latest.json`, pointer);
  }

  uploadJournal(signal: AbortSignal): Promise<void> {
    const settings = { signal, contentType: "application/x-ndjson" };
    const path = join(this.run.stateDir, JOURNAL_FILE);
    return this.#s3.putFile(this.#at(`${this.#folder}/${JOURNAL_FILE}`), path, settings);
  }

  async uploadArtifacts(signal: AbortSignal): Promise<void> {
    for (const artifact of findArtifacts(this.run)) {
      const location = this.#at(`${this.#folder}/artifacts/${artifact.name}`);
      const text = artifactText(artifact, this.run);
      if (text !== undefined) await this.#s3.put(location, text, { signal });
      else if (await holdsSecret(artifact, this.run)) {
        this.run.note(`${artifact.name} was not uploaded, since it holds a secret`);
      } else await this.#s3.putFile(location, artifact.file, { signal });
    }
  }

  #at(path: string): S3Location {
    return { bucket: this.#root.bucket, key: this.#root.key + path };
  }
}
