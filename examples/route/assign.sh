mkdir -p queues
cp "$CRUCIBLE_INPUTS_FILE" "queues/$1"
