name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        # action/install.sh asks for these targets by name.
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, suffix: ""}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, suffix: ""}
          - {runner: macos-latest, target: x86_64-apple-darwin, suffix: ""}
          - {runner: macos-latest, target: aarch64-apple-darwin, suffix: ""}
          - {runner: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build
        shell: bash
        env:
          TARGET: ${{ matrix.target }}
          SUFFIX: ${{ matrix.suffix }}
        run: |
          grep -q "^version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          rustup target add "$TARGET"
          cargo build --release --locked --target "$TARGET"
          mkdir dist
          cp "target/$TARGET/release/afflint$SUFFIX" "dist/afflint-$TARGET$SUFFIX"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Publish with checksums
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum afflint-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes afflint-* SHA256SUMS
