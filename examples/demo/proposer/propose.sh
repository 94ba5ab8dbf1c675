#!/bin/sh
# Stands in for an agent: each iteration tries the next prepared edit, and says what it tried.
set -eu
set -- proposer/*.ts
shift $(((CRUCIBLE_ITERATION - 1) % $#))
cp "$1" sort.ts
sed -n '1s|^// ||p' "$1" > CANDIDATE.md
