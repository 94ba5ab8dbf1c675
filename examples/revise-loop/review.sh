expect() {
  got=$(echo "$1" | sed -f slug.sed)
  [ "$got" = "$2" ] && return
  echo "'$1' gave '$got', not '$2'" >findings.txt
  echo "{\"accepted\": false, \"note\": \"$(cat findings.txt)\"}"
  exit 1
}

expect "Hello World" hello-world
expect "Tips & Tricks" tips-tricks
expect "Why not?" why-not
echo "all titles are right" >findings.txt
echo '{"accepted": true}'
