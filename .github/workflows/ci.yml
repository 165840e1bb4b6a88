name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    # Debian, because the end-to-end tests take Chromium and a registry from its packages.
    container: rust:1.95-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run
      - run: echo "$PWD/target/debug" >>"$GITHUB_PATH"
      - name: Run the action on manifests with known faults
        uses: ./
        with:
          paths: testdata/incidents/2-network-plugin.yaml
          fail-on: never
          sarif: moorline.sarif
      - run: grep -q '"ruleId":.*"daemonset-tolerations"' moorline.sarif
