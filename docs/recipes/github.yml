# Save as .github/workflows/runtime.yml. For OWNER/oc@REF, name the repository
# that holds oc's source, and a tag or commit of it.
name: runtime

on:
  pull_request:
  push:
    branches: [main] # your default branch, whose cache all other runs can read
    tags: ["v*"]

permissions:
  contents: read
  packages: write

jobs:
  runtime:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5 # or whatever your setup and build need
        with:
          node-version: 22
      - uses: OWNER/oc@REF
        id: oc
        with:
          repository: ghcr.io/acme/reviewer
          channel: stable
          # To stage faults at every point of a turn too, which takes minutes:
          # deep: true
          # After the first release, to see on each pull request what it changes:
          # against: ghcr.io/acme/reviewer:stable
          username: ${{ github.actor }}
          password: ${{ secrets.GITHUB_TOKEN }}
      - if: steps.oc.outputs.digest != ''
        env:
          REFERENCE: ${{ steps.oc.outputs.reference }}
        run: echo "Published $REFERENCE" >>"$GITHUB_STEP_SUMMARY"
