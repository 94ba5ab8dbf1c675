echo "{\"files\": [$(printf '"%s",' notes/* | sed 's/,$//')]}"
