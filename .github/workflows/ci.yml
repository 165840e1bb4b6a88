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
    # Debian, because the end-to-end tests take Chromium, a registry and containerd from its packages.
    container:
      image: rust:1.95-bookworm
      # The tests start a kubelet and containers, in namespaces of their own.
      options: --privileged --cgroupns=host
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
