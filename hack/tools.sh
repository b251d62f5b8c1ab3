# shellcheck shell=bash
# Finds the programs that the scripts need on PATH, or installs them from Debian or conda-forge.

tools=${CLUSTER_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/crashloop-breaker}
PATH=$PATH:/usr/sbin:/sbin

die() {
  echo "$0: $*" >&2
  exit 1
}

have() {
  local program
  for program; do command -v "$program" >/dev/null || return; done
}

# Takes PROGRAM=PACKAGE or /FILE=PACKAGE pairs.
need_debian() {
  local pair missing=()
  for pair; do have "${pair%=*}" || [[ ${pair%=*} == /* && -e ${pair%=*} ]] || missing+=("${pair#*=}"); done
  ((${#missing[@]})) || return 0
  if ! have apt-get || ((EUID)); then die "install these first (Debian's names): ${missing[*]}"; fi
  echo "Installing ${missing[*]}" >&2
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

use_conda() { export PATH=$tools/$1/bin:$PATH; }

# Takes a folder's name, then the packages to put in it.
install_conda() {
  local prefix=$tools/$1 client
  [[ ! -e $prefix/complete ]] || return 0
  client=$(command -v micromamba || command -v mamba || command -v conda) ||
    die "a conda client (micromamba, mamba or conda) is needed to install ${*:2}"
  echo "Installing ${*:2}" >&2
  rm -rf "$prefix"
  "$client" create -q -y -p "$prefix" --override-channels -c conda-forge "${@:2}" >/dev/null
  touch "$prefix/complete"
}

# Builds with this Cargo profile, as the Dockerfile does, and prints the binary's path.
static_binary() {
  cargo rustc --locked --profile "$1" --bin crashloop-breaker --message-format=json-render-diagnostics \
    -- -C target-feature=+crt-static | jq -r '.executable // empty'
}

# Builds the tests or the benchmark of one target, and prints their path.
test_binary() {
  cargo test --locked --no-run --message-format=json-render-diagnostics "$@" |
    jq -r 'select(.profile.test) | .executable'
}

# After the user's own PATH, so that their programs win.
export PATH=$PATH:$tools/etcd/bin:$tools/helm4/bin:$tools/traefik/bin
