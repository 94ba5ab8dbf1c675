#!/bin/sh
# A judge prints one line of JSON: whether the candidate is valid, and its score.
value=$(cat value.txt)
case $value in
  '' | *[!0-9]* | 0?*) echo '{"valid": false, "note": "value.txt must hold a whole number"}' ;;
  *) echo "{\"valid\": true, \"score\": $value}" ;;
esac
