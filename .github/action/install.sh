#!/usr/bin/env bash
# Puts on the PATH the release that belongs to this copy of the action, unless a moorline is there already.
set -euo pipefail
command -v moorline && exit 0

case "$RUNNER_OS-$RUNNER_ARCH" in
    Linux-X64) target=x86_64-unknown-linux-musl ;;
    Linux-ARM64) target=aarch64-unknown-linux-musl ;;
    macOS-X64) target=x86_64-apple-darwin ;;
    macOS-ARM64) target=aarch64-apple-darwin ;;
    *) echo "::error::Moorline has no release for $RUNNER_OS on $RUNNER_ARCH. Put moorline on the PATH first."; exit 2 ;;
esac
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
archive="moorline-$target.tar.gz"

cd "$(mktemp -d "$RUNNER_TEMP/moorline.XXXXXX")"
gh release download "v$version" --repo "${MOORLINE_REPOSITORY:-$GITHUB_REPOSITORY}" --pattern "$archive*"
shasum --algorithm 256 --check "$archive.sha256"
tar -xzf "$archive"
pwd >>"$GITHUB_PATH"
