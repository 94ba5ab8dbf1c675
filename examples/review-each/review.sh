file=${CRUCIBLE_TASK#*[} && file=${file%]}
! grep -Ew 'teh|recieve|seperate' "$file" >&2
