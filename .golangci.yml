version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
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
    # A record kind, scope or role that is missing from a switch is an error, with or without a default.
    exhaustive:
      default-signifies-exhaustive: false
      # These have values that most switches have no use for.
      ignore-enum-types: ^(reflect|k8s\.io|go\.yaml\.in|google\.golang\.org|go/|github\.com/(tetratelabs|bulkhead-dev/bulkhead/api))
    # The import rules of docs/architecture.md. Each lists what of this module its files may import.
    depguard:
      rules:
        base:
          files: ["**/internal/base/**"]
          <<: &only-these
            list-mode: lax
            deny: [{pkg: github.com/bulkhead-dev/bulkhead/, desc: "see the import rules in docs/architecture.md"}]
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
        model:
          files: ["**/internal/model/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
        # Features import neither infra nor the wire types, and only these other features.
        isolation:
          files: ["**/internal/isolation/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
            - github.com/bulkhead-dev/bulkhead/internal/isolation/
        access:
          files: ["**/internal/access/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
            - github.com/bulkhead-dev/bulkhead/internal/access/
        guardrails:
          files: ["**/internal/guardrails/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
            - github.com/bulkhead-dev/bulkhead/internal/guardrails
        webhook:
          files: ["**/internal/webhook/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
            - github.com/bulkhead-dev/bulkhead/internal/webhook/
            - github.com/bulkhead-dev/bulkhead/internal/guardrails
            - github.com/bulkhead-dev/bulkhead/admission
        diagnosis:
          files: ["**/internal/diagnosis/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
            - github.com/bulkhead-dev/bulkhead/internal/diagnosis/
            - github.com/bulkhead-dev/bulkhead/internal/isolation/
        rollout:
          files: ["**/internal/rollout/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
            - github.com/bulkhead-dev/bulkhead/internal/rollout/
            - github.com/bulkhead-dev/bulkhead/internal/diagnosis/
            - github.com/bulkhead-dev/bulkhead/internal/isolation/
        configfile:
          files: ["**/internal/configfile/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
            - github.com/bulkhead-dev/bulkhead/internal/configfile
        # infra knows no feature, and only infra/postgres knows the SQL.
        kube:
          files: ["**/internal/infra/kube/**", "**/internal/infra/hubble/**", "**/internal/infra/whisker/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
        receiver:
          files: ["**/internal/infra/receiver/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
        postgres:
          files: ["**/internal/infra/postgres/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
            - github.com/bulkhead-dev/bulkhead/internal/infra/postgres
            - github.com/bulkhead-dev/bulkhead/db
            - github.com/bulkhead-dev/bulkhead/migrations
        # Only these four join features to infra.
        reconciler:
          files: ["**/internal/reconciler/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
            - github.com/bulkhead-dev/bulkhead/internal/isolation/
            - github.com/bulkhead-dev/bulkhead/internal/access/
            - github.com/bulkhead-dev/bulkhead/internal/guardrails
            - github.com/bulkhead-dev/bulkhead/internal/webhook/
            - github.com/bulkhead-dev/bulkhead/internal/diagnosis/
            - github.com/bulkhead-dev/bulkhead/internal/rollout/
            - github.com/bulkhead-dev/bulkhead/internal/configfile
            - github.com/bulkhead-dev/bulkhead/internal/infra/
            - github.com/bulkhead-dev/bulkhead/internal/reconciler
        app:
          files: ["**/internal/app/**", "!**/internal/app/authz/**", "!**/internal/app/query/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
            - github.com/bulkhead-dev/bulkhead/internal/isolation/
            - github.com/bulkhead-dev/bulkhead/internal/access/
            - github.com/bulkhead-dev/bulkhead/internal/guardrails
            - github.com/bulkhead-dev/bulkhead/internal/webhook/
            - github.com/bulkhead-dev/bulkhead/internal/diagnosis/
            - github.com/bulkhead-dev/bulkhead/internal/rollout/
            - github.com/bulkhead-dev/bulkhead/internal/configfile
            - github.com/bulkhead-dev/bulkhead/internal/infra/
            - github.com/bulkhead-dev/bulkhead/internal/reconciler
            - github.com/bulkhead-dev/bulkhead/internal/app
            - github.com/bulkhead-dev/bulkhead/api
        ops:
          files: ["**/internal/ops/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
            - github.com/bulkhead-dev/bulkhead/internal/isolation/
            - github.com/bulkhead-dev/bulkhead/internal/access/
            - github.com/bulkhead-dev/bulkhead/internal/guardrails
            - github.com/bulkhead-dev/bulkhead/internal/webhook/
            - github.com/bulkhead-dev/bulkhead/internal/diagnosis/
            - github.com/bulkhead-dev/bulkhead/internal/rollout/
            - github.com/bulkhead-dev/bulkhead/internal/configfile
            - github.com/bulkhead-dev/bulkhead/internal/infra/
            - github.com/bulkhead-dev/bulkhead/internal/reconciler
            - github.com/bulkhead-dev/bulkhead/internal/ops/
            - github.com/bulkhead-dev/bulkhead/internal/server$
            - github.com/bulkhead-dev/bulkhead/api
        server:
          files: ["**/internal/server/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
            - github.com/bulkhead-dev/bulkhead/internal/isolation/
            - github.com/bulkhead-dev/bulkhead/internal/access/
            - github.com/bulkhead-dev/bulkhead/internal/guardrails
            - github.com/bulkhead-dev/bulkhead/internal/webhook/
            - github.com/bulkhead-dev/bulkhead/internal/diagnosis/
            - github.com/bulkhead-dev/bulkhead/internal/rollout/
            - github.com/bulkhead-dev/bulkhead/internal/configfile
            - github.com/bulkhead-dev/bulkhead/internal/infra/
            - github.com/bulkhead-dev/bulkhead/internal/reconciler
            - github.com/bulkhead-dev/bulkhead/internal/app
            - github.com/bulkhead-dev/bulkhead/internal/transport/
            - github.com/bulkhead-dev/bulkhead/internal/server
            - github.com/bulkhead-dev/bulkhead/api
            - github.com/bulkhead-dev/bulkhead/admission
        # The table of permissions needs no database, and the read side does not know the write side.
        authz:
          files: ["**/internal/app/authz/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
            - github.com/bulkhead-dev/bulkhead/internal/access/auth
            - github.com/bulkhead-dev/bulkhead/internal/diagnosis/findings
            - github.com/bulkhead-dev/bulkhead/internal/app/authz
        query:
          files: ["**/internal/app/query/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
            - github.com/bulkhead-dev/bulkhead/internal/isolation/
            - github.com/bulkhead-dev/bulkhead/internal/access/
            - github.com/bulkhead-dev/bulkhead/internal/guardrails
            - github.com/bulkhead-dev/bulkhead/internal/webhook/
            - github.com/bulkhead-dev/bulkhead/internal/diagnosis/
            - github.com/bulkhead-dev/bulkhead/internal/rollout/
            - github.com/bulkhead-dev/bulkhead/internal/configfile
            - github.com/bulkhead-dev/bulkhead/internal/infra/
            - github.com/bulkhead-dev/bulkhead/internal/reconciler
            - github.com/bulkhead-dev/bulkhead/internal/app/authz
            - github.com/bulkhead-dev/bulkhead/internal/app/live
            - github.com/bulkhead-dev/bulkhead/internal/app/query
            - github.com/bulkhead-dev/bulkhead/internal/app/wire
            - github.com/bulkhead-dev/bulkhead/api
        transport:
          files: ["**/internal/transport/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/app
            - github.com/bulkhead-dev/bulkhead/internal/access/auth
            - github.com/bulkhead-dev/bulkhead/internal/transport/
            - github.com/bulkhead-dev/bulkhead/api
            - github.com/bulkhead-dev/bulkhead/web
        cli:
          files: ["**/internal/cli/**", "!**/internal/cli/client/**", "!**/internal/cli/notation/**", "!**/internal/cli/terminal/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/model/
            - github.com/bulkhead-dev/bulkhead/internal/access/auth
            - github.com/bulkhead-dev/bulkhead/internal/app$
            - github.com/bulkhead-dev/bulkhead/internal/cli/
            - github.com/bulkhead-dev/bulkhead/internal/diagnosis/verify
            - github.com/bulkhead-dev/bulkhead/internal/ops/
            - github.com/bulkhead-dev/bulkhead/internal/reconciler
            - github.com/bulkhead-dev/bulkhead/internal/server
            - github.com/bulkhead-dev/bulkhead/internal/transport/rest
            - github.com/bulkhead-dev/bulkhead/internal/infra/postgres
            - github.com/bulkhead-dev/bulkhead/api
        # The client speaks only REST.
        cli-client:
          files: ["**/internal/cli/client/**", "**/internal/cli/notation/**", "**/internal/cli/terminal/**"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/internal/cli/client
            - github.com/bulkhead-dev/bulkhead/internal/cli/notation
            - github.com/bulkhead-dev/bulkhead/internal/cli/terminal
            - github.com/bulkhead-dev/bulkhead/api
        # The public packages know nothing of teams.
        toolkit:
          files: ["**/admission/*.go", "**/api/*.go"]
          <<: *only-these
          allow:
            - github.com/bulkhead-dev/bulkhead/internal/base/
            - github.com/bulkhead-dev/bulkhead/admission
            - github.com/bulkhead-dev/bulkhead/api
  exclusions:
    generated: strict
    rules:
      # The generic read closes every response, which this linter cannot follow.
      - {path: internal/cli/client/, linters: [bodyclose]}
      # Tables of input have stray spaces on purpose.
      - {path: _test\.go, linters: [gocritic], text: "mapKey: suspicious whitespace"}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
  exclusions:
    generated: strict
