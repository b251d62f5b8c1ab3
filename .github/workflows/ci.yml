name: CI

on:
  push:
    branches: [main]
  pull_request:
  # The release runs all of this first, and publishes the binaries that it builds.
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt --no-self-update
      # The tests start a kubelet, which needs root.
      - run: sudo --preserve-env env "HOME=$HOME" "PATH=$PATH:$CONDA/condabin" .ci/run

  binary:
    name: ${{ matrix.platform }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-amd64, target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { platform: linux-arm64, target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { platform: darwin-amd64, target: x86_64-apple-darwin, runner: macos-15-intel }
          - { platform: darwin-arm64, target: aarch64-apple-darwin, runner: macos-15 }
          - { platform: windows-amd64, target: x86_64-pc-windows-msvc, runner: windows-2025 }
          - { platform: windows-arm64, target: aarch64-pc-windows-msvc, runner: windows-11-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/release/crashloop-breaker${{ startsWith(matrix.platform, 'windows') && '.exe' || '' }}
      # The image has no C library, and Windows may lack Visual C++'s. macOS has no static one.
      RUSTFLAGS: ${{ !startsWith(matrix.platform, 'darwin') && '-C target-feature=+crt-static' || '' }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET" --no-self-update
      - run: cargo build --locked --release --bin crashloop-breaker --target "$TARGET"
      - name: Run the commands that need no cluster
        run: |
          "$BINARY" --version
          "$BINARY" crds | diff - crds/crashloopbreaker.io.yaml
          "$BINARY" scan -f tests/fixtures/dumps/probe-gets-404.json -o json | grep ProbeKilled
          echo 'fatal: DATABASE_URL is not set' | "$BINARY" diagnose - | grep MissingConfig
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: ${{ env.BINARY }}
          if-no-files-found: error
          retention-days: 7
