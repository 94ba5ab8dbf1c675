a = command(name = "a", run = "x")
r = route(name = "r", depends_on = [a], required = True, questions = {"q": choice(ask = "?", options = ["x", "y"])})  ### exactly one of
---
a = command(name = "a", run = "x")
r = route(name = "r", depends_on = [a], source = a, min_confidence = 0.5, questions = {"q": choice(ask = "?", options = ["x", "y"])})  ### exactly one of
---
a = command(name = "a", run = "x")
r = route(name = "r", depends_on = [a], min_confidence = 0, questions = {"q": choice(ask = "?", options = ["x", "y"])})  ### above 0 and at most 1
---
a = command(name = "a", run = "x")
r = route(name = "r", depends_on = [a], min_confidence = 1, files = ["r.json"], questions = {"q": choice(ask = "?", options = ["x", "y"])})  ### no dependency declares
---
a = command(name = "a", run = "x")
r = route(name = "r", source = a, questions = {})  ### must not be empty
---
a = command(name = "a", run = "x")
q = choice(ask = "?", options = ["x"])  ### two or more options
r = route(name = "r", depends_on = [a], source = a, questions = {"q": q})
---
a = command(name = "a", run = "x")
r = route(name = "r", depends_on = [a], source = a, questions = {"q": score(ask = "?", levels = ["x", "uncertain"])})  ### reserved
---
a = command(name = "a", run = "x")
r = route(name = "r", depends_on = [a], source = a, questions = {"q": noul(ask = " ")})  ### blank ask
---
a = command(name = "a", run = "x")
r = route(name = "r", depends_on = [a], source = a, questions = {"q": noul(ask = "?", drop = ["noo"])})  ### did you mean "no"
---
a = command(name = "a", run = "x")
r = route(name = "r", depends_on = [a], source = a, questions = {"q": choice(ask = "?", options = ["x", "y"])})  ### no task runs when r.q is "y", "uncertain"
b = command(name = "b", run = "x", depends_on = [r], when = r.q, answers = "x")
---
a = command(name = "a", run = "x")
r = route(name = "r", depends_on = [a], source = a, questions = {"q": choice(ask = "?", options = ["x", "y"])})
b = command(name = "b", run = "x", depends_on = [r], when = r.q, answers = "zz")  ### has no answer "zz"
---
a = command(name = "a", run = "x")
r = route(name = "r", depends_on = [a], source = a, questions = {"q": choice(ask = "?", options = ["x", "y"])})
b = command(name = "b", run = "x", depends_on = [r], when = r.q, answers = [])  ### must not be empty
---
a = command(name = "a", run = "x")
r = route(name = "r", depends_on = [a], source = a, questions = {"q": choice(ask = "?", options = ["x", "y"])})
b = command(name = "b", run = "x", depends_on = [r], when = r.q, answers = ["x", "x"])  ### twice
---
a = command(name = "a", run = "x")
r = route(name = "r", depends_on = [a], source = a, questions = {"q": choice(ask = "?", options = ["x", "y"])})
b = command(name = "b", run = "x", depends_on = [r], when = r.q)  ### needs .any_of("x")
---
a = command(name = "a", run = "x")
r = route(name = "r", depends_on = [a], source = a, questions = {"q": choice(ask = "?", options = ["x", "y"])})
b = command(name = "b", run = "x", depends_on = [r], when = r.q, answers = "x", otherwise = True)  ### not both
---
a = command(name = "a", run = "x")
r = route(name = "r", depends_on = [a], source = a, questions = {"q": choice(ask = "?", options = ["x", "y"])})
b = command(name = "b", run = "x", depends_on = [r], when = r.q, answers = ["x", "y", "uncertain"])
c = command(name = "c", run = "x", depends_on = [r], when = r.q, otherwise = True)  ### would never run
---
a = command(name = "a", run = "x")
r = route(name = "r", depends_on = [a], source = a, questions = {"q": choice(ask = "?", options = ["x", "y"])})
b = command(name = "b", run = "x", when = r.z)  ### has no question "z"
---
a = command(name = "a", run = "x", answers = "x")  ### needs when
---
a = command(name = "a", run = "x", emits = {"ids": "list", "n": "integer"})
b = command(name = "b", run = "x", depends_on = [a], when = a.n)  ### cannot branch on a.n
---
a = command(name = "a", run = "x", emits = {"ids": "list", "n": "integer"})
r = route(name = "r", depends_on = [a], source = a, questions = {"q": choice(ask = "?", options = ["x", "y"])})  ### needs the field "q"
---
a = command(name = "a", run = "x", emits = {"q": "string"})
r = route(name = "r", depends_on = [a], source = a, questions = {"q": choice(ask = "?", options = ["x", "y"])})  ### declared as "string"
---
a = command(name = "a", run = "x", emits = {"q": "boolean"})
r = route(name = "r", depends_on = [a], source = a, questions = {"q": choice(ask = "?", options = ["x", "y"])})  ### declared as "boolean"
---
a = command(name = "a", run = "x", emits = {"q": ["x", "z"]})
r = route(name = "r", depends_on = [a], source = a, questions = {"q": choice(ask = "?", options = ["x", "y"])})  ### a list of labels from
---
a = command(name = "a", run = "x", emits = {"q": ["x", "y"]})
r = route(name = "r", depends_on = [a], source = a, questions = {"q": choice(ask = "?", options = ["x", "y"])})
b = command(name = "b", run = "x", depends_on = [r], when = r.q, answers = "uncertain")  ### can never be
---
a = command(name = "a", run = "x", emits = {"ids": "list", "n": "integer"})
r = route(name = "r", depends_on = [a], min_confidence = 1, questions = {"q": choice(ask = "?", options = a.ids)})
b = command(name = "b", run = "x", depends_on = [r], when = r.q, answers = "x")  ### may hold only "uncertain"
---
a = command(name = "a", run = "x", emits = {"ids": "list", "n": "integer"})
r = route(name = "r", depends_on = [a], min_confidence = 1, over = a.ids, max_fanout = 2, questions = {"q": choice(ask = "?", options = ["x", "y"])})
b = command(name = "b", run = "x", depends_on = [r], when = r.q, otherwise = True)  ### needs over = a.ids
