refuse() { echo "$1" >&2; exit 1; }

case $1 in
  complete) [ "$(grep -c '^- ' NOTES.md)" = "$(grep -c . changes.txt)" ] || refuse "a change is missing" ;;
  width) ! grep -q '.\{75\}' NOTES.md || refuse "a bullet is too long" ;;
  tone) ! grep -q '!' NOTES.md || refuse "no exclamation marks, please" ;;
esac
