name: test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_call:

permissions:
  contents: read

jobs:
  # The linters, the release check, and every test with none skipped. In full each night and for a release.
  all:
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    container:
      image: golang:1.26-bookworm
      # The tests make namespaces and run podman. --init reaps the orphans that they watch for.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Prepare the container
        run: |
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
          apt-get update -qq
          apt-get install -qq --no-install-recommends bzip2
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: bash .ci/run ${{ (github.event_name == 'schedule' || github.ref_type == 'tag') && '--full' || '' }}

  # What a contributor runs. Tests skip for want of a program.
  plain:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    # oc is untried on macOS, so a failure there is news rather than a regression.
    continue-on-error: ${{ matrix.os == 'macos-latest' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: go test -timeout 40m ./...

  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - uses: ./
        with:
          command: validate
          directory: examples/fake
      - uses: ./
        id: push
        with:
          command: push
          directory: examples/fake
          repository: oci:${{ runner.temp }}/images
      - name: Check the digest
        env:
          DIGEST: ${{ steps.push.outputs.digest }}
        run: test -f "$RUNNER_TEMP/images/blobs/sha256/${DIGEST#sha256:}"
