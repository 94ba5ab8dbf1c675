#!/bin/sh
# Runs a confined pack with the `crucible` on PATH. It must have its tree, Git and a listed server,
# and not a canary in the home folder or a server that is not listed. Needs curl and python3.
set -eu

top=$(mktemp -d)
cd "$top"
mkdir home pack
echo canary >home/canary
python3 -m http.server 18871 --bind 127.0.0.1 >/dev/null 2>&1 &
listed=$!
python3 -m http.server 18872 --bind 127.0.0.1 >/dev/null 2>&1 &
trap 'kill $listed $!; rm -rf "$top"' EXIT
for port in 18871 18872; do
  curl -fsS --retry 30 --retry-delay 1 --retry-connrefused -o /dev/null "http://127.0.0.1:$port" 2>/dev/null
done

cat >pack/crucible.toml <<END
[agent]
agent_cmd = "sh ../look.sh && echo {} >PLAN_TASK_RESULT.json"
[confine]
hosts = ["127.0.0.1:18871"]
END
cat >pack/workflow.star <<END
turn = agent(name = "turn", prompt = "Look.")
task = command(name = "task", run = "sh ../look.sh", depends_on = [turn])
workflow(type = "playbook", tasks = [turn, task])
END
cat >pack/look.sh <<END
set -ex
exec >&2
refused() { ! "\$@"; }
touch made "\$TMPDIR/made"
git status --short
curl -fsS -o /dev/null http://127.0.0.1:18871
curl -fsS -o /dev/null --noproxy "" http://127.0.0.1:18871
refused curl -fsS http://127.0.0.1:18872
refused curl -fsS --noproxy "" http://127.0.0.1:18872
refused cat "$top/home/canary"
refused cat ../state/session.jsonl
refused touch "$top/pack/made"
END
HOME="$top/home" crucible plan run --manifest pack/crucible.toml
