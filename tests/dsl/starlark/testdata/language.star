def counter():
    seen = []
    def bump(by = 1):
        seen.append(by)
        return len(seen)
    return bump
first, second = counter(), counter()
assert_eq([first(), first(by = 2), second()], [1, 2, 1])
assert_eq((lambda a: lambda b: lambda c: a + b + c)(1)(2)(3), 6)

def late():
    read = lambda: x
    x = 5
    return read()
assert_eq(late(), 5)

def everything(a, b = None, *rest, c, d = 4, **more):
    return a, b, rest, c, d, more
assert_eq(everything(1, c = None), (1, None, (), None, 4, {}))
assert_eq(everything(1, 2, 3, c = 0, *[9], **{"d": None, "e": 6}), (1, 2, (3, 9), 0, None, {"e": 6}))

def only(*, a = 1, b):
    return a, b
assert_eq(only(b = 2), (1, 2))

def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)
assert_eq(factorial(25), 15511210043330985984000000)
---
x = [1, 2]
assert_eq([x for x in x], [1, 2])
assert_eq(x, [1, 2])
assert_eq([(a, b) for a in range(3) if a for b in range(a)], [(1, 0), (2, 0), (2, 1)])
assert_eq({k: v for k, (v, _) in [("a", (1, 2))]}, {"a": 1})
alias = x
for i in range(3):
    if i == 1:
        continue
    x += [i]
assert_eq(alias, [1, 2, 0, 2])
assert_eq(i, 2)
len = len(x)
assert_eq(len, 4)
größe = None
assert_eq(größe, None)
---
assert_eq([7 // -2, -7 % 3, 7 / 2, -7.5 // 2, -7.5 % 2], [-4, 2, 3.5, -4.0, 0.5])
assert_eq([1 << 70, -5 >> 1, ~5, 6 & 3, 6 | 3, 6 ^ 3], [1180591620717411303424, -3, -6, 2, 7, 5])
assert_eq([0xff, 0o17, 0b11, 1e3, .5, 1 + 2 * 3, -2 * -2], [255, 15, 3, 1000, 0.5, 7, 4])
assert_eq(str([1.0, 0.1, 1e16, 1e-7, -0.0, float("-inf")]), "[1.0, 0.1, 1e+16, 1e-07, -0.0, -inf]")
assert_ne((1 << 53) + 1, float(1 << 53))
assert_ne(True, 1)
assert_eq(str(sorted([float("nan"), 2, 1.5])), "[1.5, 2, nan]")
assert_eq([int(-2.9), int("z", 36), abs(-3), float("1e2")], [-2, 35, 3, 100.0])
assert_eq(len(range(1 << 60)), 1 << 60)
assert_(4.0 in range(0, 10, 2) and "a" not in range(3))
---
keys = [1, "1", True, None, "null", (1,), ("1",), ((1,),), (1, 2), ("1,2",), "\0t1", 1 << 64, len]
assert_eq(len({key: 0 for key in keys}), len(keys))
assert_eq({1: "a"}[1.0], "a")
assert_eq({(1 << 64, 2): "a"}[float(1 << 64), 2.0], "a")
assert_eq({"2": 0, "__proto__": 0, "1": 0}.keys(), ["2", "__proto__", "1"])
assert_eq({"a": 1} | {"a": 2, "b": 3}, {"a": 2, "b": 3})
assert_eq(dict(pairs = 1), {"pairs": 1})
assert_eq({"a": None}.get("a", 1), None)
assert_(not hasattr([], "constructor"))
queue = {1: 1, 2: 2}
queue.popitem()
queue.clear()
queue[3] = 3
assert_eq(queue.popitem(), (3, 3))
queue[4] = 4
assert_eq(queue.popitem(), (4, 4))
cycle = [1]
cycle.append({"self": cycle})
assert_eq(str(cycle), '[1, {"self": [...]}]')
---
assert_eq("\x41\101\u00e9\U0001F600\d\
", "AAé😀\\d")
assert_eq(r"\"\n", '\\"\\n')
assert_eq(repr('"\n\x01é'), r'"\"\n\x01é"')
assert_eq("%x %X %o %c%c %e %f %g" % (255, 255, 8, 65, "é", 1.5, 2, 2.5), "ff FF 10 Aé 1.500000e+00 2.000000 2.5")
assert_eq("%(a)s %(b)r" % {"a": "x", "b": "y"}, 'x "y"')
assert_eq("{!r} {a!s} {}".format("x", None, a = (1,)), '"x" (1,) None')
assert_eq(" a  b c ".split(), ["a", "b", "c"])
assert_eq(" a  b c ".split(None, 1), ["a", "b c "])
assert_eq(" a  b c ".rsplit(None, 1), [" a  b", "c"])
assert_eq("aaa".rsplit("aa"), ["a", ""])
assert_eq(["xyaxy".strip("yx"), "xax".lstrip("x"), "😀a😁".rstrip("😁😀")], ["a", "ax", "😀a"])
assert_eq(["a😀".replace("", "-"), "ab".replace("a", "$&"), "ab".count("")], ["-a-😀-", "$&b", 3])
assert_eq(["a.b".removeprefix("a."), "a.b".removesuffix(""), "éA b".capitalize()], ["b", "a.b", "Éa b"])
assert_eq("a\r\nb\n".splitlines(), ["a", "b"])
assert_eq([list("a😀".codepoints()), list("aé".elem_ords())], [["a", "😀"], [97, 233]])
assert_eq([ord("😀"), chr(233), hash("hello"), "abcb".rindex("b")], [0x1F600, "é", 99162322, 3])
assert_eq([max(["a", "bb", "cc"], key = len), min(3, 1.5)], ["bb", 1.5])
assert_eq(zip(range(1 << 40), ["a"]), [(0, "a")])
