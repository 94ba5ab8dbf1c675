# Answers the gate's questions from words in the ticket.
says() { grep -Eq "$1" "$CRUCIBLE_INPUTS_FILE"; }

team=uncertain
says 'would be nice' && team=product
says 'invoice|payment' && team=accounts
says 'sign in|import lost' && team=platform
says 'cannot work' && blocking=true
echo "{\"team\": \"$team\", \"blocking\": ${blocking:-false}}"
