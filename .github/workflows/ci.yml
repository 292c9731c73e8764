name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest Linux on offer, since a binary needs the glibc that it was built with.
          - os: ubuntu-22.04
            tests: cargo test --locked
          - os: macos-latest
            tests: cargo test --locked --lib
          # This also runs the tests that Wine cannot.
          - os: windows-latest
            tests: "cargo test --locked --lib -- --include-ignored --skip replay::browser::"
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup toolchain install ${{ env.RUSTUP_TOOLCHAIN }} --profile minimal
      - run: ${{ matrix.tests }}
      - run: python packaging/build.py
      - run: python -m pip install pipx uv
      - run: python packaging/check.py target/packages
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.os }}
          path: target/packages/*
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: packages-*
          merge-multiple: true
      - run: sha256sum testdeck-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --title "testdeck $GITHUB_REF_NAME" testdeck-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
