s = session(name = "a b")  ### session name
---
s = session(name = "s")
t = session(name = "s")  ### duplicate session
---
s = session(name = "s")  ### no task uses
a = command(name = "a", run = "x")
---
s = session(name = "scribe")
a = agent(name = "a", prompt = "p", session = s)
b = agent(name = "b", prompt = "p", session = "scrib")  ### did you mean "scribe"
---
a = agent(name = "a", prompt = "p", session = "s")  ### before its declaration
s = session(name = "s")
---
s = session(name = "s", model = "m")
a = agent(name = "a", prompt = "p", session = s, model = "n")  ### has model "m"
---
a = agent(name = "a", prompt = "p", session = "s")
b = agent(name = "b", prompt = "p", session = "s")  ### no dependency path
---
a = agent(name = "a", prompt = "p", session = "s")
b = agent(name = "b", prompt = "p", session = "s", depends_on = [a], sandbox = "net")  ### same sandbox
---
a = agent(name = "a", prompt = "p", session = "s", isolated = True)  ### cannot be isolated
---
a = command(name = "a", run = "x", emits = {"ids": "list", "n": "integer"})
b = agent(name = "b", prompt = "p", session = "s", depends_on = [a], over = a.ids, max_fanout = 2)  ### cannot be mapped
---
a = command(name = "a", run = "x")
b = command(name = "b", run = "x", depends_on = [a], revise = a)  ### needs send_back
---
a = command(name = "a", run = "x", max_rounds = 2)  ### needs revise
---
a = command(name = "a", run = "x")
b = command(name = "b", run = "x", depends_on = [a], revise = a, max_rounds = 6)  ### from 2 to 5
---
a = command(name = "a", run = "x")
b = command(name = "b", run = "x", revise = a, max_rounds = 2)  ### not its ancestor
---
a = command(name = "a", run = "x")
b = command(name = "b", run = "x", depends_on = [a], revise = a, max_rounds = 2)
c = command(name = "c", run = "x", depends_on = [a], revise = a, max_rounds = 2)  ### already in the revise loop
---
a = command(name = "a", run = "x")
b = command(name = "b", run = "x", depends_on = [a], revise = a, max_rounds = 2)
c = command(name = "c", run = "x", depends_on = [b], revise = b, max_rounds = 2)  ### is a reviewer itself
---
a = command(name = "a", run = "x", emits = {"ids": "list", "n": "integer"})
b = command(name = "b", run = "x", depends_on = [a], over = a.ids, max_fanout = 2)
c = command(name = "c", run = "x", depends_on = [b], revise = b, max_rounds = 2)  ### differ in over
