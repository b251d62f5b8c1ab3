# Publishes the binaries, the image and the chart for a tag such as v1.2.3.
# docs/contributing.md names the variables and the secret that it needs.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  settings:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Check the registry and the tag
        env:
          REGISTRY: ${{ vars.REGISTRY }}
        run: |
          : "${REGISTRY:?set this repository variable to HOST/PATH}"
          version=$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[0].version')
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "Cargo.toml has version $version, so the tag must be v$version." >&2
            exit 1
          fi

  ci:
    needs: settings
    uses: ./.github/workflows/ci.yml

  publish:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write # for the release
      packages: write # for GitHub's own registry; remove it if you use another
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # Each platform's artifact becomes a folder of its name.
      - uses: actions/download-artifact@v8
        with:
          path: ${{ runner.temp }}/binaries
      - name: Log in to the registry
        env:
          LOGIN: ${{ vars.REGISTRY_USER || github.actor }}
          # The job's own token is used only if no user is named, so that a forgotten secret does not send it elsewhere.
          PASSWORD: ${{ vars.REGISTRY_USER == '' && github.token || secrets.REGISTRY_PASSWORD }}
        run: |
          printenv PASSWORD | buildah login --username "$LOGIN" --password-stdin "${REGISTRY%%/*}"
          printenv PASSWORD | helm registry login --username "$LOGIN" --password-stdin "${REGISTRY%%/*}"
      - name: Push the image and the chart
        run: |
          hack/release --binaries "$RUNNER_TEMP/binaries" "$REGISTRY" \
            "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - name: Publish the files
        env:
          GH_TOKEN: ${{ github.token }}
          IS_PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes --prerelease="$IS_PRERELEASE"
