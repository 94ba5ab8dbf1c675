#!/bin/sh
# Installs crucible and crux for one user. Nothing runs until the last line, so a download that
# was cut short does nothing.
set -eu

# The copy that is published with a release has these two filled in.
DEFAULT_BASE_URL=''
DEFAULT_VERSION=''

usage() {
  cat <<'END'
Usage: install.sh [options]

  --base-url URL   where the release's files are: a URL or a folder  (CRUCIBLE_BASE_URL)
  --version V      fetch them from URL/vV/, or build the Git ref V   (CRUCIBLE_VERSION)
  --prefix DIR     install into DIR/bin and DIR/lib/crucible         (CRUCIBLE_PREFIX; ~/.local)
  --portable       install the build that runs on your own Deno, not a binary
  --git URL        clone a repository and build it with your own Deno

Examples:
  sh install.sh --git .
  sh install.sh --portable --base-url build/release
END
}

fail() {
  printf 'install.sh: %s\n' "$1" >&2
  exit "${2:-1}"
}

has() { command -v "$1" >/dev/null 2>&1; }

quoted() { printf "'%s'" "$(printf '%s' "$1" | sed "s/'/'\\\\''/g")"; }

read_options() {
  base_url=${CRUCIBLE_BASE_URL:-} version=${CRUCIBLE_VERSION:-}
  prefix=${CRUCIBLE_PREFIX:-${HOME:+$HOME/.local}} git_url='' portable=''
  while [ $# -gt 0 ]; do
    flag=${1%%=*}
    case $1 in
      -h | --help) usage && exit ;;
      --portable) portable=1 ;;
      --base-url=* | --version=* | --prefix=* | --git=*) value=${1#*=} ;;
      --base-url | --version | --prefix | --git)
        [ $# -ge 2 ] || fail "$1 needs a value" 2
        value=$2
        shift
        ;;
      *) fail "unknown option $1; see --help" 2 ;;
    esac
    case $flag in
      --base-url) base_url=$value ;;
      --version) version=$value ;;
      --prefix) prefix=$value ;;
      --git) git_url=$value portable=1 ;;
    esac
    shift
  done
  [ -n "$prefix" ] || fail "HOME is not set; say where to install with --prefix DIR" 2
  case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac
  if [ -z "$base_url$git_url" ]; then
    base_url=$DEFAULT_BASE_URL version=${version:-$DEFAULT_VERSION}
    [ -n "$base_url" ] || fail "say what to install: --base-url URL, or --git URL; see --help" 2
  fi
}

platform() {
  case $(uname -m) in
    x86_64 | amd64) cpu=x86_64 ;;
    aarch64 | arm64) cpu=aarch64 ;;
    *) fail "there is no binary for $(uname -m); with Deno installed, add --portable" ;;
  esac
  case $(uname -s) in
    Linux) echo "$cpu-unknown-linux-gnu" ;;
    Darwin) echo "$cpu-apple-darwin" ;;
    *) fail "Crucible runs on Linux and macOS, and this is $(uname -s)" ;;
  esac
}

fetch() {
  from=${base_url%/}${version:+/v${version#v}}/$1
  case $from in
    http://* | https://*)
      if has curl; then
        curl -fsSL --retry 2 -o "$work/$1" "$from"
      elif has wget; then
        wget -q -O "$work/$1" "$from"
      else
        fail "downloading needs curl or wget"
      fi
      ;;
    *) cp -- "${from#file://}" "$work/$1" ;;
  esac || fail "cannot fetch $from"
}

sha256() {
  if has sha256sum; then
    sha256sum
  elif has shasum; then
    shasum -a 256
  else
    fail "checking the download needs sha256sum or shasum"
  fi
}

download() {
  if [ -n "$portable" ]; then target=portable; else target=$(platform); fi
  archive=crucible-$target.tar.gz
  fetch SHA256SUMS
  expected=$(sed -n "s/^\([0-9a-f]\{64\}\) [ *]${archive}[[:space:]]*$/\1/p" "$work/SHA256SUMS")
  [ -n "$expected" ] || fail "SHA256SUMS does not list $archive$(
    [ -n "$portable" ] || echo '; with Deno installed, try --portable'
  )"
  fetch "$archive"
  actual=$(sha256 <"$work/$archive")
  [ "${actual%% *}" = "$expected" ] ||
    fail "the checksum of $archive is ${actual%% *}, not $expected; nothing was installed"
  mkdir "$work/files"
  tar -xzof "$work/$archive" -C "$work/files" || fail "cannot unpack $archive"
}

build() {
  git -c advice.detachedHead=false clone -q -- "$git_url" "$work/source" ||
    fail "cannot clone $git_url"
  if [ -n "$version" ]; then
    git -C "$work/source" checkout -q "$version" -- 2>/dev/null ||
      git -C "$work/source" checkout -q "v$version" -- 2>/dev/null ||
      fail "$git_url has no tag, branch or commit $version"
  fi
  (cd "$work/source" && deno run -A --quiet --frozen scripts/build.ts "$work/files") ||
    fail "the build failed; nothing was installed"
}

# Writes the script $1, which runs the rest of the words with its own arguments.
launcher() {
  script=$1
  shift
  {
    printf '#!/bin/sh\nexec'
    for word; do printf ' %s' "$(quoted "$word")"; done
    printf ' "$@"\n'
  } >"$script"
  chmod 755 "$script"
}

# Each install gets a folder of its own, and only links change hands, once it is known to start.
place() {
  lib=$prefix/lib/crucible
  mkdir -p "$lib" "$prefix/bin" || fail "cannot write to $prefix; choose another --prefix"
  for name in crucible crux; do
    [ ! -d "$prefix/bin/$name" ] || fail "$prefix/bin/$name is a folder"
  done
  staged=$(mktemp -d "$lib/release.XXXXXX")
  cp -R "$work/files/." "$staged"
  chmod -R a+rX "$staged"
  if [ -n "$portable" ]; then
    launcher "$staged/crucible" "$(command -v deno)" run -A -q --no-config --no-lock "$staged/main.js"
  fi
  launcher "$staged/crux" "$staged/crucible" crux
  installed=$("$staged/crucible" --version) ||
    fail "the new crucible does not start here; nothing was installed"

  for name in crucible crux; do ln -sf "$staged/$name" "$prefix/bin/.$name.new"; done
  release=$staged staged='' previous=$(readlink "$lib/current" || true)
  for name in crucible crux; do mv -f "$prefix/bin/.$name.new" "$prefix/bin/$name"; done
  ln -sfn "${release##*/}" "$lib/current"
  # The previous install stays, because a run that is under way still loads its files.
  for old in "$lib"/release.*; do
    case $old in "$release" | "$lib/$previous") ;; *) rm -rf "$old" ;; esac
  done
}

main() {
  read_options "$@"
  [ -z "$portable" ] || has deno || fail "this kind of install runs on Deno, which is not on PATH"
  work=$(mktemp -d) staged=''
  trap 'rm -rf "$work" ${staged:+"$staged"}' EXIT
  trap 'exit 130' INT TERM HUP
  if [ -n "$git_url" ]; then build; else download; fi
  place
  printf 'Installed %s and crux in %s\n' "$installed" "$prefix/bin"
  has git || echo 'Crucible needs Git, which is not on PATH.'
  case :$PATH: in
    *:"$prefix/bin":*) ;;
    *) printf "Add it to your PATH: export PATH=%s:\"\$PATH\"\n" "$(quoted "$prefix/bin")" ;;
  esac
}

main "$@"
