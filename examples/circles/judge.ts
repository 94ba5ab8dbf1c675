// Checks circles.txt with no tolerance. Each decimal is read as an exact fraction over one common
// denominator, so every comparison is between integers.

const COUNT = 26;
const PLACES = 40;
const ONE = 10n ** BigInt(PLACES);

function numerator(decimal: string): bigint {
  const [, whole, fraction = ""] = decimal.match(/^(\d+)(?:\.(\d+))?$/) ?? [];
  if (whole === undefined || fraction.length > PLACES) {
    throw new Error(`"${decimal}" is not a plain decimal of at most ${PLACES} places`);
  }
  return BigInt(whole + fraction.padEnd(PLACES, "0"));
}

function sumOfRadii(text: string): number {
  const circles = text.trim().split("\n").map((line) => line.trim().split(/\s+/).map(numerator));
  if (circles.length !== COUNT) throw new Error(`${circles.length} circles, not ${COUNT}`);
  let sum = 0n;
  for (const [i, circle] of circles.entries()) {
    if (circle.length !== 3) throw new Error(`line ${i + 1} is not "x y radius"`);
    const [x, y, r] = circle;
    if (r === 0n) throw new Error(`circle ${i + 1} has no radius`);
    if ([x, y, ONE - x, ONE - y].some((room) => room < r)) {
      throw new Error(`circle ${i + 1} leaves the square`);
    }
    const j = circles.slice(0, i)
      .findIndex(([u, v, s]) => (x - u) ** 2n + (y - v) ** 2n < (r + s) ** 2n);
    if (j >= 0) throw new Error(`circles ${j + 1} and ${i + 1} overlap`);
    sum += r;
  }
  return Number(`${sum}e-${PLACES}`);
}

try {
  const score = sumOfRadii(Deno.readTextFileSync("circles.txt"));
  console.log(JSON.stringify({ valid: true, score }));
} catch (error) {
  console.log(JSON.stringify({ valid: false, note: (error as Error).message }));
}
