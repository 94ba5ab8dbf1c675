# Stands in for a model: it mends one slip each round, and knows only two.
file=${CRUCIBLE_TASK#*[} && file=${file%]}
if grep -qw teh "$file"; then fix='s/teh/the/g'; else fix='s/recieve/receive/g'; fi
sed "$fix" "$file" >"$file.new" && mv "$file.new" "$file"
echo '{}' >PLAN_TASK_RESULT.json
