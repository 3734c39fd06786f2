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
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
      - name: Build for glibc 2.17
        if: runner.os == 'Linux'
        run: |
          packaging/wheel
          target/packaging/bin/pip install cargo-zigbuild
          PATH=$PWD/target/packaging/bin:$PATH cargo zigbuild --locked --profile dist --target "$TARGET.2.17"
      - name: Build for macOS
        if: runner.os == 'macOS'
        run: |
          pipx run maturin build --profile dist --out dist
          cargo build --locked --profile dist --target "$TARGET"
      - name: Run the wheel and the binary, and pack that
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install dist/*.whl
          "$RUNNER_TEMP/venv/bin/ovq" "groupby app" examples/reports
          mkdir -p ovq/completions
          cp "target/$TARGET/dist/ovq" README.md LICENSE-* ovq/
          ovq/ovq ingest examples/reports --lake "$RUNNER_TEMP/lake"
          ovq/ovq "groupby app" --lake "$RUNNER_TEMP/lake"
          ovq/ovq man > ovq/ovq.1
          for shell in bash zsh fish; do
            ovq/ovq completions "$shell" > "ovq/completions/ovq.$shell"
          done
          tar -czf "dist/ovq-$TARGET.tar.gz" ovq
      - uses: actions/upload-artifact@v7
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
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY" --title "ovq $GITHUB_REF_NAME"
