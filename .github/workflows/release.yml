# A tag such as v0.1.0 makes a draft release with a wheel and a binary for each platform.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      # manylinux2014 is glibc 2.17, as on CentOS 7.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2014"
          args: --release --out wheels
      - name: Run the wheel, and pack its binary
        env:
          TARGET: ${{ matrix.target }}
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install wheels/*.whl
          mkdir -p dist ovq/completions
          cp "$RUNNER_TEMP/venv/bin/ovq" README.md LICENSE-* ovq/
          ovq/ovq ingest examples/reports --lake "$RUNNER_TEMP/lake"
          ovq/ovq "groupby app" --lake "$RUNNER_TEMP/lake"
          ovq/ovq man > ovq/ovq.1
          for shell in bash zsh fish; do
            ovq/ovq completions "$shell" > "ovq/completions/ovq.$shell"
          done
          tar -czf "dist/ovq-$TARGET.tar.gz" ovq
          cp wheels/*.whl dist/
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY" --title "ovq $GITHUB_REF_NAME"
