p = propose(name = "p")  ### a playbook does not have it
workflow(type = "playbook", tasks = [p])
---
lane = "playbook"
p = propose(name = "p")  ### cannot hold the loop operation
workflow(type = lane, tasks = [p])
---
a = command(name = "a", run = "x")
workflow(tasks = [a])  ### write type = "playbook"
---
p = propose(name = "p")
workflow(tasks = [p], result = p)  ### must be a decide
---
p = propose(name = "p")
m = measure(name = "m", depends_on = [p])  ### no apply ancestor
d = decide(name = "d", measurement = m)
workflow(tasks = [p, m, d], result = d)
---
y = apply(name = "y")  ### no propose ancestor
m = measure(name = "m", depends_on = [y])
d = decide(name = "d", measurement = m)
workflow(tasks = [y, m, d], result = d)
---
m = command(name = "m", run = "x")
d = decide(name = "d", measurement = m)  ### must be a measure or grade
workflow(tasks = [m, d], result = d)
---
m = measure(name = "m")
d = decide(name = "d", measurement = m)
e = decide(name = "e", measurement = m)  ### already feeds
workflow(type = "custom", tasks = [m, d, e])
---
m = measure(name = "m")
d = decide(name = "d", measurement = m, depends_on = [])  ### not its ancestor
workflow(type = "custom", tasks = [m, d])
---
a = command(name = "a", run = "x")
g = grade(name = "g", evidence = [], score = a)  ### evaluate task
workflow(type = "custom", tasks = [a, g])
---
a = evaluate(name = "a", run = "x", required = False)
g = grade(name = "g", evidence = [], score = a)  ### must be a required task
workflow(type = "custom", tasks = [a, g])
---
a = command(name = "a", run = "x", emits = {"score": "string"})
k = top_k(name = "k", k = 1, direction = "lower", depends_on = [a])  ### must be a number
workflow(type = "custom", tasks = [a, k])
---
a = command(name = "a", run = "x")
k = top_k(name = "k", k = 0, direction = "lower", depends_on = [a])  ### 1 or more
workflow(type = "custom", tasks = [a, k])
---
s = session(name = "s", effort = "low")
p = propose(name = "p", session = s)  ### cannot set effort
workflow(tasks = [p])
---
a = command(name = "a", run = "x", history = 2)  ### playbooks only
default_autoresearch([a])
---
a = command(name = "a", run = "x")
b = command(name = "b", run = "x", depends_on = [a], revise = a, max_rounds = 2)  ### playbooks only
default_autoresearch([a, b])
---
measure = command(name = "measure", run = "x")  ### the default loop has a task of this name
default_autoresearch([measure])
