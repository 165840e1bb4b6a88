name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - {target: x86_64-unknown-linux-musl, runner: ubuntu-24.04}
          - {target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm}
          - {target: x86_64-apple-darwin, runner: macos-15-intel}
          - {target: aarch64-apple-darwin, runner: macos-15}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install a C compiler for musl
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          cargo +stable build --release --locked --target "$TARGET"
          cp "target/$TARGET/release/moorline" .
      - name: Check that the binary is static
        if: runner.os == 'Linux'
        run: file moorline | grep -E 'statically linked|static-pie linked'
      - name: Check that it has the tag's version and finds a known fault
        run: |
          test "$(./moorline --version)" = "moorline ${GITHUB_REF_NAME#v}"
          ./moorline check testdata/incidents/2-network-plugin.yaml --fail-on never >report.txt
          grep daemonset-tolerations report.txt
      - name: Pack
        run: |
          tar -czf "moorline-$TARGET.tar.gz" moorline LICENSE
          shasum --algorithm 256 "moorline-$TARGET.tar.gz" >"moorline-$TARGET.tar.gz.sha256"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: moorline-*.tar.gz*

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes moorline-*
        env:
          GH_TOKEN: ${{ github.token }}
