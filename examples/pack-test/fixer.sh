#!/bin/sh
# Stands in for the model.
sed 's/teh/the/g' text.txt >fixed.txt && mv fixed.txt text.txt
echo '{}' >PLAN_TASK_RESULT.json
