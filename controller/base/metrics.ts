// Prometheus's text format. Label values come from the source, never from a request.

const BUCKETS = [0.005, 0.025, 0.1, 0.5, 2.5, 10];

export class Metrics {
  readonly #requests = new Map<string, number>();
  readonly #durations = new Map<string, number>();

  countRequest(operation: string, status: number, seconds: number): void {
    const add = (series: Map<string, number>, name: string, amount: number) =>
      series.set(name, (series.get(name) ?? 0) + amount);
    const label = `operation="${operation}"`;
    add(this.#requests, `{${label},status="${status}"}`, 1);
    for (const bound of [...BUCKETS, Infinity]) {
      const le = bound === Infinity ? "+Inf" : bound;
      add(this.#durations, `_bucket{${label},le="${le}"}`, Number(seconds <= bound));
    }
    add(this.#durations, `_sum{${label}}`, seconds);
    add(this.#durations, `_count{${label}}`, 1);
  }

  text(): string {
    return family("http_requests_total", "counter", "Requests answered", this.#requests) +
      family("http_request_seconds", "histogram", "Time to a reply's headers", this.#durations);
  }
}

/** Each sample is what follows the family's name, and its value. */
export function family(
  name: string,
  type: string,
  help: string,
  samples: Iterable<[string, number]>,
): string {
  const lines = Array.from(samples, ([suffix, value]) => `crucible_${name}${suffix} ${value}\n`);
  return `# HELP crucible_${name} ${help}\n# TYPE crucible_${name} ${type}\n${lines.join("")}`;
}
