version: "2"
linters:
  default: standard
  disable: [govet] # go vet runs by itself
  enable: [errorlint, misspell, nolintlint, unconvert, unparam, wastedassign]
  exclusions:
    presets: [std-error-handling]
    rules:
      - { linters: [unused], path: internal/algorithms/order.go } # it misses calls through a generic interface
      - { linters: [unparam], text: "^length - " } # whose type is set by newQuery
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
