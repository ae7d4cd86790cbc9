version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - gocyclo
    - misspell
    - nilerr
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
  settings:
    # Imports point down this list.
    depguard:
      rules:
        # Nothing imports the programs, and only they choose how logs look.
        library:
          files:
            - "$all"
            - "!${config-path}/examples/**"
            - "!${config-path}/continuation/*/example*/**"
          deny:
            - pkg: github.com/unabridged-go/unabridged/examples
            - pkg: github.com/lmittmann/tint
        # The adapters stand on the jobs and the loop.
        jobs:
          files:
            - "!$test"
            - "${config-path}/continuation/*.go"
            - "${config-path}/continuation/{job,internal}/**"
          deny:
            - pkg: github.com/unabridged-go/unabridged/continuation/temporal
            - pkg: github.com/unabridged-go/unabridged/continuation/otel
            - pkg: go.temporal.io
            - pkg: go.opentelemetry.io
        # The jobs stand on the loop.
        loop:
          files:
            - "!$test"
            - "${config-path}/continuation/*.go"
            - "${config-path}/continuation/internal/**"
          deny:
            - pkg: github.com/unabridged-go/unabridged/continuation/job
        # The loop stands on all the rest. The tests of frameworks use it as a user would.
        below-loop:
          files:
            - "!$test"
            - "${config-path}/{responses,merge,format,cost,internal}/**"
            - "!${config-path}/internal/frameworks/**"
          deny:
            - pkg: github.com/unabridged-go/unabridged/continuation
        # The back ends and the drop-in stand on the provider.
        below-back-ends:
          files:
            - "!$test"
            - "${config-path}/{responses,merge,format,cost}/**"
          deny:
            - pkg: github.com/unabridged-go/unabridged/internal/backend
            - pkg: github.com/unabridged-go/unabridged/internal/dropin
            - pkg: github.com/unabridged-go/unabridged/internal/stitch
        # Text, money and storage know no API.
        below-responses:
          files:
            - "!$test"
            - "${config-path}/{merge,format,cost}/**"
            - "${config-path}/internal/**"
            - "!${config-path}/internal/{backend,dropin,stitch,frameworks}/**"
          deny:
            - pkg: github.com/unabridged-go/unabridged/responses
            - pkg: github.com/openai/openai-go
        # The grammars and the leaves do not know the merger's public face.
        below-merge:
          files:
            - "!$test"
            - "${config-path}/{format,cost}/**"
            - "${config-path}/internal/{merging,scan,fence,think,clip,textfile,schema,journal,pace,wire}/**"
          deny:
            - pkg: github.com/unabridged-go/unabridged/merge
        # Inside the merger: the grammars, then table, rules, buffer and splice.
        grammars:
          files:
            - "!$test"
            - "${config-path}/internal/merging/{csv,json,prose,opening,table,rules,buffer,splice,trailer}/**"
          deny:
            - pkg: github.com/unabridged-go/unabridged/internal/merging/csv
            - pkg: github.com/unabridged-go/unabridged/internal/merging/json
            - pkg: github.com/unabridged-go/unabridged/internal/merging/prose
            - pkg: github.com/unabridged-go/unabridged/internal/merging/opening
        seam-rules:
          files:
            - "!$test"
            - "${config-path}/internal/merging/{rules,buffer,splice,trailer}/**"
          deny:
            - pkg: github.com/unabridged-go/unabridged/internal/merging/table
        buffer:
          files:
            - "!$test"
            - "${config-path}/internal/merging/{buffer,splice,trailer}/**"
          deny:
            - pkg: github.com/unabridged-go/unabridged/internal/merging/rules
        splice:
          files:
            - "!$test"
            - "${config-path}/internal/merging/{splice,trailer}/**"
          deny:
            - pkg: github.com/unabridged-go/unabridged/internal/merging/buffer
        # What a text is, and what it costs, is told without merging it.
        leaves:
          files:
            - "!$test"
            - "${config-path}/{format,cost}/**"
            - "${config-path}/internal/{scan,fence,think,clip,textfile}/**"
          deny:
            - pkg: github.com/unabridged-go/unabridged/internal/merging
            - pkg: github.com/unabridged-go/unabridged/internal/wire
    gocyclo:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt
