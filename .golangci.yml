version: "2"
run:
  build-tags: [e2e]
  timeout: 20m
linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - durationcheck
  - errorlint
  - gochecknoinits
  - gocyclo
  - misspell
  - nilnesserr
  - nolintlint
  - unconvert
  - wastedassign
  settings:
    errcheck:
      exclude-functions:
      # A terminal that cannot be written to has nobody to tell.
      - fmt.Fprint
      - fmt.Fprintf
      - fmt.Fprintln
    gocyclo:
      min-complexity: 30
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
