ticket=$(sed 's/.*"ticket":"\([^"]*\)".*/\1/' "$CRUCIBLE_INPUTS_FILE")
rm -rf queues
echo "{\"text\": \"$(cat "tickets/$ticket.txt")\"}"
