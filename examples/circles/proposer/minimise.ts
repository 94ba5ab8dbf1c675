/** Returns the value at `point` and writes the gradient there into `gradient`. */
export type Objective = (point: Float64Array, gradient: Float64Array) => number;

interface Update {
  step: Float64Array;
  change: Float64Array;
  curvature: number;
}

const MEMORY = 6;

function dot(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

function addScaled(target: Float64Array, source: Float64Array, scale: number): void {
  for (let i = 0; i < target.length; i++) target[i] += scale * source[i];
}

/** Turns a gradient, in place, into the quasi-Newton step (the two-loop recursion). */
function precondition(vector: Float64Array, updates: Update[]): void {
  const weights = updates.map(({ step, change, curvature }) => {
    const weight = dot(step, vector) / curvature;
    addScaled(vector, change, -weight);
    return weight;
  });
  const [newest] = updates;
  const scale = newest ? newest.curvature / dot(newest.change, newest.change) : 1e-3;
  for (let i = 0; i < vector.length; i++) vector[i] *= scale;
  for (let k = updates.length - 1; k >= 0; k--) {
    const { step, change, curvature } = updates[k];
    addScaled(vector, step, weights[k] - dot(change, vector) / curvature);
  }
}

/** Moves `point` downhill by L-BFGS, for at most `steps` steps. */
export function minimise(objective: Objective, point: Float64Array, steps: number): void {
  const vector = () => new Float64Array(point.length);
  const [gradient, direction, next, nextGradient] = [vector(), vector(), vector(), vector()];
  const updates: Update[] = [];
  let value = objective(point, gradient);
  while (steps-- > 0) {
    direction.set(gradient);
    precondition(direction, updates);
    const slope = dot(direction, gradient);
    if (!(slope > 1e-16)) return;

    let length = 2;
    let nextValue: number;
    do {
      if ((length /= 2) < 1e-9) return;
      next.set(point);
      addScaled(next, direction, -length);
      nextValue = objective(next, nextGradient);
    } while (!(nextValue <= value - 1e-4 * length * slope));

    const { step, change } = updates.length === MEMORY
      ? updates.pop()!
      : { step: vector(), change: vector() };
    for (let i = 0; i < point.length; i++) {
      step[i] = next[i] - point[i];
      change[i] = nextGradient[i] - gradient[i];
    }
    const curvature = dot(step, change);
    if (curvature > 1e-30) updates.unshift({ step, change, curvature });
    point.set(next);
    gradient.set(nextGradient);
    value = nextValue;
  }
}
