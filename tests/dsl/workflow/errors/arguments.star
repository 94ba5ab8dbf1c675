a = command(
    name = "a",
    run = "x",
    depend_on = [],  ### command() has no argument "depend_on"; did you mean "depends_on"?
)
---
a = command("a", run = "x")  ### keyword arguments only
---
a = command(name = "a")  ### missing the argument "run"
---
a = comand(name = "a")  ### did you mean "command"
---
a = command(name = 3, run = "x")  ### name must be string, not int
---
a = command(name = " ", run = "x")  ### name must not be blank
---
a = command(name = "a[1]", run = "x")  ### must not hold [ or ]
---
a = command(name = "a", run = "")  ### run must not be blank
---
a = command(name = "a", run = "x", join = "pased")  ### did you mean "passed"
---
a = command(name = "a", run = "x", required = 1)  ### required must be bool
---
a = command(name = "a", run = "x", timeout = "soon")  ### is not a duration
---
a = command(name = "a", run = "x", timeout = "0s")  ### above zero
---
a = command(name = "a", run = "x", history = 31)  ### from 1 to 30
---
a = command(name = "a", run = "x", history = 1 << 31)  ### 32-bit
---
a = agent(name = "a", prompt = "p", repair = 4)  ### from 0 to 3
---
a = agent(name = "a", prompt = "p", harness = "claud")  ### did you mean "claude"
---
a = evaluate(name = "a", run = "x", threshold = 1)  ### both or neither
---
a = evaluate(name = "a", run = "x", threshold = float("inf"), direction = "lower")  ### must be finite
---
a = command(name = "a", run = "x", emits = ["a-b"])  ### letters, digits or underscores
---
a = command(name = "a", run = "x", emits = ["n", "n"])  ### is repeated
---
a = command(name = "a", run = "x", emits = ["complete"])  ### reserved
---
a = command(name = "a", run = "x", emits = {"n": "integr"})  ### did you mean "integer"
---
a = command(name = "a", run = "x", emits = {"n": []})  ### lists no labels
---
a = command(name = "a", run = "x", emits_files = ["../x"])  ### holds ".."
---
a = command(name = "a", run = "x", emits_files = ["/x"])  ### is absolute
---
a = skill(name = "a", skill = "skills/sum", args = {"n": None})  ### not NoneType
---
a = skill(name = "a", skill = "skills/sum", args = {"n": {}})  ### not dict
---
a = skill(name = "a", skill = "")  ### is empty
---
prompt_file("../note.md")  ### holds ".."
---
prompt_file("/note.md")  ### is absolute
---
prompt_file("latin1.md")  ### not UTF-8
---
prompt_file("huge.md")  ### 256 KiB
---
prompt_file("note.md", "note.md")  ### one positional argument
---
load("../lib.star", "x")  ### holds ".."
---
schema_file("broken.json")  ### not valid JSON
---
schema_file("invalid.json")  ### not a valid JSON Schema
---
schema_file("draft7.json")  ### $schema must be
---
schema_file("remote.json")  ### remote schemas are not fetched
---
many = [command(name = str(i), run = "x") for i in range(10001)]  ### the limit is 10000
---
text = "x" * 1000000
many = [agent(name = str(i), prompt = text) for i in range(99)]  ### 64 MiB
---
names = ["a"] * 1000000
for i in range(100000):
    deps(names)  ### list items in all
