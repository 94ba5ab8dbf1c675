find = command(name = "find", run = "sh find.sh", emits = {"files": "list"})
files = each(find.files, max = 50)

# Each file goes round in a private tree, and comes back only once its review passes.
change = agent(
    name = "change",
    prompt = "Correct the spelling of the file named in `item`, and change nothing else.",
    over = files,
    isolated = True,
    merge = True,
)
review = command(
    name = "review",
    run = "sh review.sh",
    depends_on = [change],
    over = files,
    isolated = True,
    revise = send_back(change, rounds = 3),
)

ask = route(
    name = "ask",
    depends_on = [review],
    join = "passed",
    decider = human(review = "ask.md.j2"),
    questions = {"publish": noul(ask = "Publish the corrected notes?", drop = ["no"])},
    required = True,
)
publish = command(name = "publish", run = "cat notes/* >HANDBOOK.md", when = ask.publish, required = True)

summary = report(
    name = "summary",
    destination = {"kind": "file", "path": "REPORT.md"},
    template = "report.md.j2",
    result = review,
)

# A file that is never accepted does not stop the others.
workflow(
    type = "playbook",
    tasks = [find, change, review, ask, publish, summary],
    defaults = task_defaults(required = False),
)
