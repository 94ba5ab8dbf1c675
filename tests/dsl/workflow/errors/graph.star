a = command(name = "a", run = "x")
b = command(name = "a", run = "x")  ### duplicate name
---
a = command(name = "a", run = "x", depends_on = ["a"])  ### cannot depend on itself
---
build = command(name = "build", run = "x")
b = command(name = "b", run = "x", depends_on = ["biuld"])  ### did you mean "build"
---
a = command(name = "a", run = "x")
b = command(name = "b", run = "x", depends_on = [a, "a"])  ### lists "a" twice
---
a = command(name = "a", run = "x", depends_on = ["c"])  ### a -> c -> b -> a
b = command(name = "b", run = "x", depends_on = [a])
c = command(name = "c", run = "x", depends_on = [b])
---
a = command(name = "a", run = "x")
b = command(name = "b", run = "x", depends_on = [a], stage = "epilogue")  ### in the iteration stage
---
item = command(name = "item", run = "x")
b = command(name = "b", run = "x", depends_on = [item])  ### reserved input
---
a = command(name = "a", run = "x", required = False)
b = command(name = "b", run = "x", depends_on = [a])  ### advisory task "a"
---
a = command(name = "a", run = "x", join = "settled")  ### at least one dependency
---
a = command(name = "a", run = "x")
b = command(name = "b", run = "x", depends_on = [a], revise = optional(a), max_rounds = 2)  ### valid only in depends_on
---
a = command(name = "a", run = "x", emits = {"ids": "list", "n": "integer"})
b = command(name = "b", run = "x", depends_on = [a], over = a.idz)  ### did you mean "ids"
---
a = command(name = "a", run = "x", emits = {"ids": "list", "n": "integer"})
b = command(name = "b", run = "x", depends_on = [a], over = a.ids)  ### each(task.field, max
---
a = command(name = "a", run = "x", emits = {"ids": "list", "n": "integer"})
b = command(name = "b", run = "x", depends_on = [a], over = a.ids, max_fanout = 257)  ### from 1 to 256
---
a = command(name = "a", run = "x", emits = {"ids": "list", "n": "integer"})
b = command(name = "b", run = "x", depends_on = [a], over = a.n, max_fanout = 2)  ### declared as "integer"
---
a = command(name = "a", run = "x", emits = {"ids": "list", "n": "integer"})
b = command(name = "b", run = "x", depends_on = [a], keyed = [a.n])  ### keyed needs over
---
a = command(name = "a", run = "x", emits = {"ids": "list", "n": "integer"})
b = command(name = "b", run = "x", depends_on = [a], over = a.ids, max_fanout = 2, keyed = [a.n])  ### must be an object
---
a = command(name = "a", run = "x", max_fanout = 2)  ### max_fanout needs over
---
a = command(name = "a", run = "x", emits = {"ids": schema_file("floats.json")})
b = command(name = "b", run = "x", depends_on = [a], over = a.ids, max_fanout = 2)  ### does not prove
---
a = evaluate(name = "a", run = "x", threshold = 1, direction = "lower", emits = ["n"])  ### needs the field "score"
---
a = command(name = "a", run = "x")  ### not listed
b = command(name = "b", run = "x")
workflow(type = "playbook", tasks = [b])
---
a = command(name = "a", run = "x")
workflow(type = "playbook", tasks = [a, a])  ### twice
---
workflow(type = "playbook", tasks = [])  ### from 1 to 10000 tasks
---
a = command(name = "a", run = "x", stage = "epilogue")
workflow(type = "playbook", tasks = [a], result = a)  ### is an epilogue
---
a = command(name = "a", run = "x")
workflow(type = "playbook", tasks = [a], history_record = "z")  ### unknown task "z"
---
# whole
a = command(name = "a", run = "x")  ### the last statement must be
---
r = report(name = "r", destination = {"kind": "mail"}, template = "note.md")  ### {"kind": "slack"}
---
r = report(name = "r", destination = {"kind": "slack"}, template = "note.md", severity_field = "s")  ### needs result
---
a = command(name = "a", run = "x", emits = {"ids": "list", "n": "integer"})
r = report(name = "r", destination = {"kind": "slack"}, template = "note.md", result = a, severity_field = "s")  ### not in the emits
