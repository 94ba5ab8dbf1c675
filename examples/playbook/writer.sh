# Stands in for a model: does what the prompt asks and leaves the result file.
{ printf '# Release notes\n\n'; sed 's/^/- /' changes.txt; } >NOTES.md
echo "{\"bullets\": $(grep -c '^- ' NOTES.md)}" >PLAN_TASK_RESULT.json
