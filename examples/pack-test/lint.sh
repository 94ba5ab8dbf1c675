#!/bin/sh
# Saves the `text` parameter, and says whether it is free of the one typo we know.
sed -n 's/.*"text": *"\([^"]*\)".*/\1/p' "$CRUCIBLE_INPUTS_FILE" >text.txt
if grep -qw teh text.txt; then echo '{"clean": false}'; else echo '{"clean": true}'; fi
