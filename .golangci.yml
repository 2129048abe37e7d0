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
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    errcheck:
      check-blank: true
      exclude-functions:
        # These fail only for a flag that does not exist.
        - (*github.com/spf13/cobra.Command).RegisterFlagCompletionFunc
        - (*github.com/spf13/cobra.Command).MarkFlagFilename
        - (*github.com/spf13/cobra.Command).MarkFlagDirname
        # Closing these cannot lose anything.
        - (io.ReadCloser).Close
        - (io/fs.File).Close
        - (net.Conn).Close
        - (net.Listener).Close
        - (*io.PipeReader).Close
        - (*io.PipeWriter).Close
        - (*os.Root).Close
        - (*database/sql.Rows).Close
        - (*debug/elf.File).Close
        - (*github.com/gofrs/flock.Flock).Close
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print.*|log\.(Print|Fatal|Panic).*|print|println)$
          msg: only internal/cli prints, through its ui package
        - pattern: ^rapid\.(Make)?Check$
          msg: use testkit.Property, which fixes the seed
    misspell:
      ignore-rules: [cancelled]
  exclusions:
    presets: [common-false-positives]
    rules:
      # An error may be discarded where a comment at the end of the line says why.
      - linters: [errcheck, nilerr]
        source: '\S\s+// \S+ \S+'
      # A test needs no reason for a blank, for cleaning up or for printing.
      - linters: [errcheck, nilerr]
        path: _test\.go$|^internal/testkit/
        source: '\b_(, \w+)* :?= |\.(Close|Flush|Remove|RemoveAll|Fprint|Fprintf|Fprintln)\(|return '
      # Brains and benchmark commands are programs of their own.
      - path: ^(examples|bench|internal/testkit/testbrain)/
        linters: [forbidigo]
    paths: [node_modules]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
