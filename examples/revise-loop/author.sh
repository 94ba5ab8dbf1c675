# Stands in for a model. Each round it mends what the reviewer's findings complain of.
case $(cat inputs/review/findings.txt 2>/dev/null) in
  "") echo 'y/ABCDEFGHIJKLMNOPQRSTUVWXYZ /abcdefghijklmnopqrstuvwxyz-/' >slug.sed ;;
  *Tips*) echo 's/[^a-z0-9]\{1,\}/-/g' >>slug.sed ;;
  *) echo 's/^-//; s/-$//' >>slug.sed ;;
esac
echo '{}' >PLAN_TASK_RESULT.json
