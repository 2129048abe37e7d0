#!/usr/bin/env bash
# Checks, compares or pushes, as the INPUT_ variables from action.yml say.
set -euo pipefail

# A project's setup and build inherit oc's environment.
password=$INPUT_PASSWORD
unset INPUT_PASSWORD

fail() {
  echo "::error::$1"
  exit 1
}

# flag NAME VALUE adds a flag, unless its value is empty.
flag() { [[ -z $2 ]] || args+=("--$1=$2"); }

# switch NAME VALUE leaves out what is false, since an oc from oc-path may be older than that flag.
switch() { [[ $2 == false ]] || flag "$@"; }

# check COMMAND runs validate or test.
check() {
  local args=(runtime "$1")
  [[ $1 != validate ]] || flag strict "$INPUT_STRICT"
  [[ $1 != validate ]] || switch deep "$INPUT_DEEP"
  flag junit "$INPUT_JUNIT"
  flag env-file "$INPUT_ENV_FILE"
  "$INPUT_OC" "${args[@]}" -- "$INPUT_DIRECTORY"
}

# log_in REPOSITORY works on a copy of Docker's settings, so that the password goes with this step.
log_in() {
  local registry=${INPUT_REGISTRY:-${1%%/*}} original=${DOCKER_CONFIG:-$HOME/.docker} name
  [[ -n $registry && -n $INPUT_USERNAME ]] || fail "A password needs a username, and a registry or a repository."
  DOCKER_CONFIG=$(mktemp -d "$RUNNER_TEMP/docker-XXXXXX")
  export DOCKER_CONFIG
  trap 'rm -rf "$DOCKER_CONFIG"' EXIT
  for name in config.json certs.d; do
    [[ ! -e $original/$name ]] || cp -RL "$original/$name" "$DOCKER_CONFIG"
  done
  printf %s "$password" | "$INPUT_OC" runtime login --username="$INPUT_USERNAME" --password-stdin -- "$registry"
}

push() {
  local args=(runtime push) reference
  [[ -z $password ]] || log_in "$INPUT_REPOSITORY"
  flag repository "$INPUT_REPOSITORY"
  flag version "${INPUT_VERSION:-${tag#v}}"
  flag channel "$INPUT_CHANNEL"
  flag platform "$INPUT_PLATFORM"
  switch strict "$INPUT_STRICT"
  switch deep "$INPUT_DEEP"
  switch sign "$INPUT_SIGN"
  reference=$("$INPUT_OC" "${args[@]}" -- "$INPUT_DIRECTORY")
  if [[ $reference == local/* ]]; then
    echo "::warning::The image went to this runner's own store. Set repository to publish it."
  fi
  echo "$reference"
  printf 'reference=%s\ndigest=%s\n' "$reference" "${reference##*@}" >>"$GITHUB_OUTPUT"
}

compare() {
  local args=(runtime diff)
  [[ -n $INPUT_AGAINST ]] || fail "diff needs against: the build to compare with."
  [[ -z $password ]] || log_in "$INPUT_AGAINST"
  flag env-file "$INPUT_ENV_FILE"
  "$INPUT_OC" "${args[@]}" -- "$INPUT_AGAINST" "$INPUT_DIRECTORY"
}

# A failed check is when the differences are wanted most.
review() {
  local code=0
  check validate || code=$?
  [[ -z $INPUT_AGAINST ]] || compare
  return "$code"
}

tag=
[[ $GITHUB_REF != refs/tags/* ]] || tag=${GITHUB_REF##*/}

case $INPUT_COMMAND in
  validate | test) check "$INPUT_COMMAND" ;;
  diff) compare ;;
  push) push ;;
  auto) if [[ -n $tag ]]; then push; else review; fi ;;
  *) fail "command must be auto, validate, test, diff or push." ;;
esac
