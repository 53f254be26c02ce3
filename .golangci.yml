version: "2"
run:
  build-tags: [exports]
linters:
  enable: [bodyclose, errorlint, exhaustive, lll, misspell, nolintlint, unconvert, unparam]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    lll:
      line-length: 140
      tab-width: 4
    staticcheck:
      checks: [all, -QF1001, -QF1008, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022] # the defaults, less two rewrites that hide meaning
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [lll]
        path: _test\.go$
      - linters: [lll]
        source: '`(json|jsonschema|xml):"' # a struct tag cannot be split
formatters:
  enable: [gofmt]
issues:
  max-same-issues: 0
