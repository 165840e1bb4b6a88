#!/usr/bin/env bash
# Runs `moorline check` for action.yml: text in the log, annotations on the lines, and a job summary.
set -euo pipefail

annotations=$(mktemp "$RUNNER_TEMP/moorline.XXXXXX")
arguments=(--fail-on "$MOORLINE_FAIL_ON" -o text -o "github=$annotations" -o "markdown=$GITHUB_STEP_SUMMARY")
[[ -z $MOORLINE_BASELINE ]] || arguments+=("--baseline=$MOORLINE_BASELINE")
[[ -z $MOORLINE_SARIF ]] || arguments+=(-o "sarif=$MOORLINE_SARIF")
while read -ra words; do
    [[ ${#words[@]} -eq 0 ]] || arguments+=("${words[@]}")
done <<<"$MOORLINE_ARGS"
arguments+=(--)
while read -r path; do
    [[ -z $path ]] || arguments+=("$path")
done <<<"$MOORLINE_PATHS"

# The log quotes lines of the pull request, which must not be taken for workflow commands.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$token"
status=0
CLICOLOR_FORCE=1 moorline check "${arguments[@]}" </dev/null 2>&1 || status=$?
echo "::$token::"

sed -n '/^::/p' "$annotations"
echo "status=$status" >>"$GITHUB_OUTPUT"
exit "$status"
