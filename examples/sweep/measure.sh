#!/bin/sh
# Wraps a paragraph at the width $1, and counts the columns that are left blank.
text='A sweep runs one pack several times, each time with other parameters, and compares what the
runs report. Every run has a folder of its own, so they can all go at once in a single process.'
wrapped=$(printf '%s' "$text" | tr '\n' ' ' | fold -s -w "$1")
lines=$(($(printf '%s\n' "$wrapped" | wc -l)))
echo "{\"lines\": $lines, \"wasted\": $((lines * $1 - ${#text}))}"
