version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    errcheck:
      # A failed write to a terminal has nowhere to be reported.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    gocritic:
      # Hot paths append to a local copy of a buffer and then store it.
      disabled-checks: [appendAssign]
    misspell:
      ignore-rules: [minumum, requred] # tests of "did you mean" need them
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: error-naming
        - name: error-strings
        - name: exported
          arguments: [disableChecksOnMethods]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
    staticcheck:
      # The QF checks are refactorings for an editor to offer, and no faults.
      checks: [all, -QF*]
  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer .*\.(Close|Rollback|RemoveAll)\('

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
