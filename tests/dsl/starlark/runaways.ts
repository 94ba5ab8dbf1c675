const forever = (setup, body) => `${setup}\nfor i in range(1 << 60):\n  ${body}`;
const grown = (times, step, seed = "[]") =>
  `a, b = ${seed}, ${seed}\nfor i in range(${times}):\n` +
  `  a = ${step}\n  b = ${step.replaceAll("a", "b")}\n`;
const [WORK, MEMORY, LONG, INT] = [/too much work/, /too much memory/, /too long/, /int too large/];
const [SPENT, DEEP, CALLS] = [/too much (work|memory)/, /nested/, /too many nested calls/];
const big = "s = 'a' * 4000000";

/** Programs that must be refused: the reason, and the source or a function that makes it. */
export const RUNAWAYS = {
  "endless recursion": [CALLS, "def f(): f()\nf()"],
  "recursion through a sort key": [CALLS, "def f(x): sorted([1], key = f)\nf(1)"],
  "recursion in deep brackets": [CALLS, `def f(): ${"[".repeat(250)}f()${"]".repeat(250)}\nf()`],
  "recursion in deep calls": [CALLS, `def f(): ${"str(".repeat(250)}f()${")".repeat(250)}\nf()`],
  "recursion in deep clauses": [CALLS, `def f(): [f() ${"for x in [1] ".repeat(240)}]\nf()`],
  "exponential recursion": [WORK, "def f(n): return n and f(n - 1) + f(n - 1)\nf(60)"],
  "an empty loop": [WORK, forever("", "pass")],
  "a loop of arithmetic": [WORK, forever("x = 1", "x = (x * 31 + i) % 1000003")],
  "a loop with a long body": [WORK, forever("", "x = i; ".repeat(1000))],
  "a loop of method calls": [WORK, forever("", "'a b'.upper().split(' ')")],
  "a loop of formatting": [WORK, forever("", "'%s-%d' % ('{}'.format(i), i)")],
  "a loop of host calls": [WORK, forever("", "assert_(True, x = 1)")],
  "a loop of dicts": [WORK, forever("", "dict(a = {i: i})")],
  "a list of a huge range": [MEMORY, "list(range(1000000000))"],
  "a huge range spread": [MEMORY, "max(*range(1000000000))"],
  "the maximum of a huge range": [WORK, "max(range(1 << 60))"],
  "a huge comprehension": [SPENT, "[i for i in range(1000000000)]"],
  "a huge dict": [SPENT, "{i: i for i in range(1000000000)}"],
  "a dict of large ints": [SPENT, "{i << 64: i for i in range(1000000000)}"],
  "a dict of long keys": [SPENT, forever("d, s = {}, 'a' * 20000", "d[s + str(i + 10000)] = 1")],
  "many small lists": [SPENT, forever("x = []", "x.append([[i]])")],
  "many small dicts": [SPENT, forever("x = []", "x.append({})")],
  "many closures": [SPENT, forever("x = []\ndef f(a): return lambda: a", "x.append(f(i))")],
  "many wide strings": [SPENT, forever("x, s = [], '世' * 1000000", "x.append((s + str(i))[1:])")],
  "many slices of large strings": [SPENT, forever(`x = []\n${big}`, "x.append((s + str(i))[:20])")],
  "a repeated string": [LONG, "'a' * 10000000000"],
  "a repeated list": [MEMORY, "[0] * 10000000000"],
  "a doubling string": [LONG, forever("s = 'a'", "s += s")],
  "a doubling list": [MEMORY, forever("x = [1]", "x = x + x")],
  "a list that extends itself": [MEMORY, forever("x = [1]", "x.extend(x)")],
  "a huge join": [LONG, `${big}\ns.join([''] * 1000)`],
  "a huge replace": [LONG, "s = 'a' * 100000\ns.replace('a', s)"],
  "a huge split": [SPENT, "('a' * 16000000).split('a')"],
  "a huge %": [LONG, forever("s = 'a'", "s = '%s%s' % (s, s)")],
  "a huge format": [LONG, `${big}\n('{0}' * 1000).format(s)`],
  "a repr of reprs": [/too (long|much)/, forever("s = '\"'", "s = repr(s)")],
  "a huge shift": [INT, "1 << 10000000000"],
  "repeated squaring": [INT, forever("x = 3", "x *= x")],
  "a huge int from text": [INT, `${big}\nint(s, 16)`],
  "a loop of large products": [WORK, forever("x = (1 << 32000) - 1", "str(x * x // 7)")],
  "repr of a deep list": [DEEP, grown(10000, "[a]") + "repr(a)"],
  "== of deep lists": [DEEP, grown(10000, "[a]") + "a == b"],
  "a deep key": [DEEP, grown(10000, "(a,)", "()") + "{a: 1}"],
  "== of cyclic lists": [DEEP, "a, b = [], []\na.append(a)\nb.append(b)\na == b"],
  "repr of shared lists": [WORK, grown(60, "[a, a]") + "repr(a)"],
  "== of shared lists": [WORK, grown(60, "[a, a]") + "a == b"],
  "< of shared lists": [WORK, grown(60, "[a, a]") + "a < b"],
  "a shared key": [WORK, grown(60, "(a, a)", "()") + "{a: 1}"],
  "quadratic in": [WORK, forever("x = list(range(10000))", "-1 in x")],
  "quadratic insert": [WORK, forever("x = []", "x.insert(0, i)")],
  "quadratic copying": [WORK, forever("x = []", "x = x + [i]")],
  "quadratic sorting": [WORK, forever("x = [i * 7919 % 10007 for i in range(10000)]", "sorted(x)")],
  "quadratic items": [WORK, forever("d = {}", "d[i] = len(d.items())")],
  "quadratic search": [WORK, forever(big, "'ab' in s")],
  "a slow search": [WORK, `${big}\ns.rfind('a' * 100000 + 'b')`],
  "deep brackets": [DEEP, () => "(".repeat(100_000)],
  "deep calls": [DEEP, () => "f(".repeat(100_000)],
  "deep lambdas": [DEEP, () => "lambda a = ".repeat(100_000)],
  "deep signs": [DEEP, () => "-".repeat(100_000) + "1"],
  "deep conditionals": [DEEP, () => "1 if 1 else ".repeat(100_000) + "1"],
  "deep blocks": [
    DEEP,
    () => Array.from({ length: 999 }, (_, i) => `${" ".repeat(i)}if 1:\n`).join(""),
  ],
  "a long operator chain": [DEEP, () => "1" + "+1".repeat(100_000)],
  "a long attribute chain": [DEEP, () => "x" + ".a".repeat(100_000)],
  "4 MiB of operators": [DEEP, () => "1" + "+1".repeat(2_000_000)],
  "too much source": [/too much source/, () => "#".repeat(4 * 1024 * 1024 + 1)],
};

export function sourceOf(name) {
  const [, source] = RUNAWAYS[name];
  return typeof source === "string" ? source : source();
}
