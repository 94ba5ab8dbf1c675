while True: ### Starlark has no "while"; loop with `for
    pass
---
x = f"{y}" ### Starlark has no f-strings
---
import os ### use load("file.star", "name")
---
class A: pass ### Starlark has no "class"
---
x = 1 is None ### compare with == or !=
---
def f(x: int): pass ### no type annotations
---
def f() -> int: pass ### no type annotations
---
x: int = 1 ### no type annotations
---
x = 2 ** 3 ### no ** operator
---
x = any(y for y in []) ### no generator expressions
---
x = 1 < 2 < 3 ### comparisons cannot be chained
---
x = y = 1 ### assignments cannot be chained
---
x = ["a"
    "b"] ### two strings in a row
---
x = dict(a = 1
    b = 2) ### expected "," or ")", found "b"
---
x = [1, ### this "[" is never closed
y
---
x = (1,
2] ### does not match the "(" on line
---
x = 1) ### closes nothing
---
x = "abc ### this string is never closed
---
x = """abc ### this string is never closed
def
---
x = "\xZ" ### invalid escape \x
---
x = “a” ### strings take straight quotes
---
x = !True ### write "not"
---
x = 0755 ### octal is written 0o755
---
x = 30m ### text needs quotes
---
x = {1, 2} ### a dict is written
---
x = 1
  y = 2 ### unexpected indentation
---
if True:
    x = 1
  y = 2 ### matches no outer block
---
if True:
x = 1 ### expected an indented block
---
if x = 1: pass ### to compare, write ==
---
if True: pass
else if False: pass ### write "elif"
---
return 1 ### "return" outside a function
---
for x in []:
    def f(): break ### "break" outside a loop
---
def f(): load("a", "b") ### load belongs at the top level
---
load("a", b) ### write "b" in quotes
---
load("a") ### load needs a name
---
len() = 1 ### cannot assign to this
---
x.y = 1 ### cannot assign to an attribute
---
a, b += 1 ### cannot assign to this
---
dict(a = 1,
    a = 2) ### argument "a" is given more than once
---
dict(a = 1, 2) ### a positional argument may not follow
---
def f(a, a): pass ### duplicate parameter "a"
---
def f(a = 1, b): pass ### may not follow an optional one
---
def f(*): pass ### a bare * must be followed
---
def f(**k, a): pass ### no parameter may follow **kwargs
