version: 2

# Archives and packages are not named oc, which is also OpenShift's client.
project_name: oc-runtime

env:
  - CGO_ENABLED=0

# Every time in a release is the commit's, so that it can be built again byte for byte.
before:
  hooks:
    # Not in env, whose templates are filled in before git is read.
    - sh -c 'SOURCE_DATE_EPOCH=$(git log -1 --no-show-signature --format=%ct) TZ=UTC go run -trimpath ./internal/cli/manual generated'

builds:
  - main: ./cmd/oc
    binary: oc
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    builds_info: {owner: root, group: root, mode: 0755, mtime: "{{ .CommitDate }}"}
    files:
      - src: generated/completions/*
        dst: completions
        info: &plain {owner: root, group: root, mode: 0644, mtime: "{{ .CommitDate }}"}
      - {src: generated/man/*, dst: man, info: *plain}
      - {src: schemas/*.json, dst: schemas, info: *plain}

nfpms:
  - formats: [deb, rpm]
    description: Build, try and ship custom runtimes for OpenComputer
    maintainer: The oc authors
    section: devel
    recommends: [bubblewrap]
    rpm: {buildhost: localhost}
    mtime: "{{ .CommitDate }}"
    contents:
      - src: generated/man/*
        dst: /usr/share/man/man1/
        file_info: &packaged {mode: 0644, mtime: "{{ .CommitDate }}"}
      - {src: schemas/*.json, dst: /usr/share/oc-runtime/schemas/, file_info: *packaged}
      - {src: generated/completions/oc.bash, dst: /usr/share/bash-completion/completions/oc, file_info: *packaged}
      - {src: generated/completions/oc.fish, dst: /usr/share/fish/vendor_completions.d/oc.fish, file_info: *packaged}
      - {src: generated/completions/_oc, dst: /usr/share/zsh/vendor-completions/_oc, file_info: *packaged, packager: deb}
      - {src: generated/completions/_oc, dst: /usr/share/zsh/site-functions/_oc, file_info: *packaged, packager: rpm}

checksum:
  name_template: checksums.txt

release:
  prerelease: auto
