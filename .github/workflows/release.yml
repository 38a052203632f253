# A tag such as v0.1.0 drafts a release with a wheel, an archive and a VS Code package for each platform.
# Started by hand, it only builds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { platform: darwin-x64, runner: macos-15-intel, target: x86_64-apple-darwin }
          - { platform: darwin-arm64, runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: 22

      # manylinux2014 has glibc 2.17, that of CentOS 7. A static program could not load kernels or drivers.
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2014"
          rust-toolchain: stable
          args: --release --strip --out wheels

      - name: Install and try it
        run: |
          python -m venv installed
          installed/bin/pip install --no-index wheels/*.whl
          installed/bin/haloscope run examples/diffusion/stencils.py --kernel diffuse --executor cpu --verify

      - name: Compare its version with the tag
        if: github.event_name == 'push'
        run: diff <(installed/bin/haloscope --version) <(echo "haloscope ${GITHUB_REF_NAME#v}")

      - name: Package the same program
        run: |
          mkdir dist
          cp wheels/*.whl dist
          tar -czf "dist/haloscope-$PLATFORM.tar.gz" LICENSE -C installed/bin haloscope
          cd editors/vscode
          npm ci --ignore-scripts
          npm run package -- --server ../../installed/bin/haloscope --target "$PLATFORM" --out "../../dist/haloscope-$PLATFORM.vsix"

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist

  draft:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum haloscope-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes haloscope-* SHA256SUMS
