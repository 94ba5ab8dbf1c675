echo "{\"changes\": $(grep -c . changes.txt)}"
