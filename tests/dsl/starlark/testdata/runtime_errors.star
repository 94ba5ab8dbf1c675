print("x") ### nothing can be printed here
---
x = true ### undefined name "true"; did you mean "True"?
---
def never_called(total):
    return totl ### undefined name "totl"; did you mean "total"?
---
x = y ### "y" is used before it is assigned
y = 1
---
n = 0
def f():
    n += 1 ### hides the outer name
f()
---
str = "a"
str(1) ### an assignment to "str" has replaced the function
---
[].apend(1) ### list has no attribute "apend"; did you mean "append"?
---
{"name": 1}.name ### to read the key, write ["name"]
---
{"name": 1}["nmae"] ### key "nmae" is not in the dict; did you mean "name"?
---
x = {"a": 1,
    "a": 2} ### duplicate key "a"
---
x = {[]: 1} ### a list is not hashable
---
"a" + 1 ### string + int; convert the number with str()
---
1.5 & 1 ### unsupported operation: float & int
---
1 / 0.0 ### division by zero
---
1 << -1 ### negative shift count
---
int(float("nan")) ### cannot convert nan to an int
---
float(1 << 2000) ### too large to convert
---
int("1.5") ### int(): "1.5" is not an int in base 10
---
[1][1] ### index 1 is out of range for a list of length 1
---
[1][::0] ### step cannot be zero
---
a, b = range(1 << 50) ### too many values to unpack
---
for c in "abc": pass ### string is not iterable; use .elems()
---
x = [1]
for y in x:
    x.append(y) ### cannot change a list while looping over it
---
def f(width): pass
f(
    widht = 1, ### f() has no parameter "widht"; did you mean "width"?
)
---
def f(a): pass
f(1,
    2) ### f() takes at most 1 positional argument, got 2
---
def f(a): pass
f(1, a = 2) ### got two values for "a"
---
len() ### len() is missing the argument "x"
---
dict(a = 1, **{"a": 2}) ### argument "a" is given more than once
---
sorted([1, 2], key = lambda x:
    x // 0) ### division by zero
---
sorted([1, "a"]) ### cannot compare
---
",".join(["a", 1]) ### join(): element 1 must be a string, got int
---
"%5d" % 1 ### no widths or precisions
---
"100%" % () ### write %% for a percent sign
---
"{:>4}".format(1) ### unsupported field "{:>4}"
---
"${HOME}".format() ### no argument named "HOME"; write {{ and }} for braces
---
fail("bad", 1, sep = ": ") ### fail: bad: 1
