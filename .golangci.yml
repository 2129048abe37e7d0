version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print.*|log\.(Print|Fatal|Panic).*|print|println)$
          msg: only internal/cli prints, through its ui package
        - pattern: ^rapid\.(Make)?Check$
          msg: use testkit.Property, which fixes the seed
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    presets: [std-error-handling, common-false-positives]
    rules:
      # Brains and benchmark commands are programs of their own.
      - path: ^(examples|bench|internal/testkit/testbrain)/
        linters: [forbidigo]
    paths: [node_modules]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
