import type { Scaffold } from "./write.ts";

const MANIFEST = `\
# Each iteration, an agent edits a clone of this repository and the judge scores the result.
# A better score is kept as a commit. Anything else is undone.

[repo]
path = "." # only committed files are cloned

[workspace]
inject = ["crucible-measure.sh"] # frozen: the agent's edits to it never count
# prepare_cmd = "npm ci"         # installs dependencies in each new tree

[agent]
backend = "local"  # "sandbox" confines the agent to the workspace
harness = "claude" # or "codex", "opencode", "pi", "hermes"
goal = "Replace this with what the agent should improve, and what it must not break."

[judge]
measure_cmd = "./crucible-measure.sh"
direction = "higher" # "lower" for a time, a size or an error rate
objective = "score"  # what the number is called on screen
# protect = ["tests/**"] # discards a candidate that touches these

# For a score that varies between readings, such as a timing:
# [judge.noise]
`;

const MEASURE = `\
#!/bin/sh
# Scores the files in the current folder. The last line printed is the reading.
set -eu

# First check that the code still works, so that a broken candidate cannot win:
# if ! make test >&2; then
#   echo '{"valid": false, "note": "the tests fail"}'
#   exit 0
# fi

score=0 # replace this with your measurement

echo "{\\"valid\\": true, \\"score\\": $score}"
`;

export const LOOP: Scaffold = {
  files: { "crucible.toml": MANIFEST, "crucible-measure.sh": MEASURE },
  nextSteps: [
    "Make crucible-measure.sh print your score, and write your goal in crucible.toml",
    "Try the judge, for free: crucible check",
    "Start the loop: crucible --manifest crucible.toml --iterations 6 --max-cost 5",
  ],
};
