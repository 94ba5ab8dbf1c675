import { minimise } from "./minimise.ts";

/** x, y and radius of each circle in turn. */
export type Packing = Float64Array;

export function sumOfRadii(packing: Packing): number {
  return packing.reduce((sum, value, i) => i % 3 === 2 ? sum + value : sum, 0);
}

/**
 * Grows and shifts the circles to a local optimum, by the augmented Lagrangian method: overlaps
 * push back like springs, and each round preloads every spring with the force it last carried.
 */
export function settle(packing: Packing, rounds: number, stiffness: number): void {
  const count = packing.length / 3;
  const preload = new Float64Array(count * (count + 7) / 2);
  const force = new Float64Array(preload.length);

  function energy(p: Packing, gradient: Float64Array): number {
    let [total, spring] = [0, 0];
    const push = (overlap: number): number => {
      const f = force[spring] = Math.max(preload[spring++] + stiffness * overlap, 0);
      total += f * f / (2 * stiffness);
      return f;
    };
    gradient.fill(0);
    for (let i = 0; i < p.length; i += 3) {
      const r = p[i + 2];
      total -= r;
      gradient[i + 2] -= 1;
      for (let axis = i; axis < i + 2; axis++) {
        const low = push(r - p[axis]);
        const high = push(r + p[axis] - 1);
        gradient[axis] += high - low;
        gradient[i + 2] += high + low;
      }
      for (let j = 0; j < i; j += 3) {
        const dx = p[i] - p[j], dy = p[i + 1] - p[j + 1];
        const distance = Math.sqrt(dx * dx + dy * dy) || 1e-12;
        const f = push(r + p[j + 2] - distance);
        if (f === 0) continue;
        gradient[i] -= f * dx / distance;
        gradient[j] += f * dx / distance;
        gradient[i + 1] -= f * dy / distance;
        gradient[j + 1] += f * dy / distance;
        gradient[i + 2] += f;
        gradient[j + 2] += f;
      }
    }
    return total;
  }

  for (let round = 0; round < rounds; round++) {
    minimise(energy, packing, 150);
    energy(packing, new Float64Array(packing.length));
    preload.set(force);
  }
}

/** Shrinks each circle by the overlap it still has, and by `margin` more. */
export function withoutOverlap(p: Packing, margin = 0): Packing {
  return p.map((r, at) => {
    if (at % 3 !== 2) return r;
    const [x, y] = [p[at - 2], p[at - 1]];
    let room = Math.min(r, x, y, 1 - x, 1 - y);
    for (let j = 0; j < p.length; j += 3) {
      const distance = Math.sqrt((x - p[j]) ** 2 + (y - p[j + 1]) ** 2);
      if (j !== at - 2) room = Math.min(room, (r + distance - p[j + 2]) / 2);
    }
    return room - margin;
  });
}

export function parse(text: string): Packing {
  return Float64Array.from(text.trim().split(/\s+/), Number);
}

/** Twelve places, with radii small enough that rounding cannot cause an overlap. */
export function format(packing: Packing): string {
  return Array.from(
    withoutOverlap(packing, 2e-12),
    (value, i) => value.toFixed(12) + (i % 3 === 2 ? "\n" : " "),
  ).join("");
}
