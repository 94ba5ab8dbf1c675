# Lists the reports, with a title and an amount of work for each.
for file in bugs/*.txt; do
  id=$(basename "$file" .txt)
  work=glance
  grep -q '^Steps:' "$file" && work=study
  grep -q '^Duplicate' "$file" && work=duplicate
  bugs="$bugs,$id"
  titles="$titles,\"$id\": \"$(head -n 1 "$file")\""
  effort="$effort,\"$id\": \"$work\""
done
echo "{\"bugs\": [${bugs#,}], \"titles\": {${titles#,}}, \"effort\": {${effort#,}}}"
