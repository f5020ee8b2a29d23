version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gochecknoinits
    - gocritic
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    staticcheck:
      # Some errors are sentences for a person, and start with a name such as PostgreSQL.
      checks: [all, -ST1005, -QF1001]
  exclusions:
    generated: strict
    rules:
      # The generic read closes every response, which this linter cannot follow.
      - {path: internal/cli/client/, linters: [bodyclose]}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
  exclusions:
    generated: strict
