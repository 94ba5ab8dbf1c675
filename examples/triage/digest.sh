# Each passing instance's ANALYSIS.md is staged under inputs/.
cat inputs/*/ANALYSIS.md | sort >DIGEST.md
urgent=$(grep -c '(high)' DIGEST.md)
[ "$urgent" = 0 ] && severity=good || severity=warning
echo "{\"analysed\": $(grep -c . DIGEST.md), \"urgent\": $urgent, \"severity\": \"$severity\"}"
