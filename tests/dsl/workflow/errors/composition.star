a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
l = loop([a], again = a.more, rounds = 2)  ### list this loop in tasks
workflow(type = "playbook", tasks = [a])
---
a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
workflow(type = "playbook", tasks = [a, loop([a], again = a.more, rounds = 2)])  ### a loop stands for its body
---
a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
workflow(type = "playbook", tasks = [loop([a], again = a.more, rounds = 257)])  ### from 1 to 256
---
a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
workflow(type = "playbook", tasks = [loop([a], again = a.k, rounds = 2)])  ### .any_of(...)
---
a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
workflow(type = "playbook", tasks = [loop([a], again = a.k.otherwise(), rounds = 2)])  ### cannot be .otherwise()
---
a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
workflow(type = "playbook", tasks = [loop([a], again = a.k.any_of("z"), rounds = 2)])  ### is never "z"
---
a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
b = command(name = "b", run = "x")
workflow(type = "playbook", tasks = [a, loop([b], again = a.more, rounds = 2)])  ### a task in the loop's body
---
a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
b = command(name = "b", run = "x", depends_on = [a])
c = command(name = "c", run = "x", depends_on = [b])
workflow(type = "playbook", tasks = [b, loop([a, c], again = a.more, rounds = 2)])  ### "b" lies between
---
a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
b = command(name = "b", run = "x", when = a.more)
workflow(type = "playbook", tasks = [loop([a, b], again = a.more, rounds = 2)])  ### cannot have a when on another's field
---
a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
b = command(name = "b", run = "x", over = each(a.l, max = 2))
c = command(name = "c", run = "x", depends_on = [b], revise = send_back(b, rounds = 2))  ### differ in over
---
a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
b = command(name = "b", run = "x", isolated = True, merge = True)
c = command(name = "c", run = "x", depends_on = [b], revise = send_back(b, rounds = 2))  ### "c" must be isolated too
---
b = command(name = "b", run = "x", merge = True)  ### merge needs isolated
---
a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
b = command(name = "b", run = "x", when = a.l)  ### cannot branch on a.l
---
a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
b = command(name = "b", run = "x", when = a.k)  ### needs .any_of("p")
---
a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
b = command(name = "b", run = "x", over = each(a.l, max = 999))  ### from 1 to 256
---
a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
b = command(name = "b", run = "x", depends_on = [others()], stage = "epilogue")  ### others() is for the main graph
---
a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
r = route(name = "r", decider = output(a), questions = {"l": pick(ask = "?", source = a.l)})  ### needs decider = human()
---
a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
r = route(name = "r", decider = human(), questions = {"decision": noul(ask = "?")})  ### records who answered
---
a = command(name = "a", run = "x", emits = {"more": "boolean", "k": ["p", "q"], "l": "list"})
r = route(name = "r", decider = human(), questions = {"l": pick(ask = "?", source = a.l)})
b = command(name = "b", run = "x", when = r.l)  ### for over and not for when
---
r = route(name = "r", decider = human(timeout = "1h"), questions = {"q": noul(ask = "?", drop = "no")})  ### no task runs when r.q is "uncertain"
b = command(name = "b", run = "x", when = r.q)
---
load("@crucible//calls", "gitlab_pipeline")  ### GitLab targets are not supported
---
load("@crucible//calls", "tekton")  ### Tekton targets are not supported
---
c = call(name = "c", target = playbook("x"))  ### add load("@crucible//calls", "playbook")
---
load("@crucible//calls", "playbook")
c = call(name = "c", target = playbook("x"), params = {"k": item()})  ### needs over
workflow(type = "playbook", tasks = [c])
---
load("@crucible//calls", "playbook")
c = call(name = "c", target = playbook("x"), budget = budget())  ### needs cost or wall_clock
workflow(type = "playbook", tasks = [c])
---
params = {"f": {"type": "file", "required": True}}  ### a file needs max_bytes
---
params = {"f": {"type": "int", "default": 1, "enabled_by": "g"}}  ### another parameter of type bool
