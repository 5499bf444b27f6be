version: "2"

linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    misspell:
      ignore-rules: [spelt]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: receiver-naming
        - name: error-strings
        - name: context-as-argument
        - name: unreachable-code
  exclusions:
    generated: disable # the drop-ins are generated, and users read them
    presets: [std-error-handling]
    rules:
      # The differential tests must call the reference's deprecated functions too.
      - {path: differential/internal/reference/, linters: [staticcheck], text: SA1019}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
