params = {"rounds": {"type": "int", "default": 3, "min": 2, "max": 5}}

author = agent(
    name = "author",
    prompt = "Write slug.sed, a sed script that turns a page title into a URL slug.",
    session = "author",
    emits_files = ["slug.sed"],
)

review = command(
    name = "review",
    run = "sh review.sh",
    depends_on = [author],
    emits_files = ["findings.txt"],
    revise = send_back(author, rounds = param("rounds")),
)

workflow(type = "playbook", tasks = [author, review], result = review)
