# Stands in for a model. CRUCIBLE_TASK is the instance's name, such as study[31].
id=${CRUCIBLE_TASK#*[}
id=${id%]}
priority=low
grep -Eq 'lose data|crashes' "bugs/$id.txt" && priority=high
echo "- $id ($priority): $(head -n 1 "bugs/$id.txt")" >ANALYSIS.md
echo "{\"priority\": \"$priority\"}" >PLAN_TASK_RESULT.json
