version: "2"
run:
  build-tags: [exports]
linters:
  enable: [bodyclose, errorlint, exhaustive, misspell, nolintlint, unconvert, unparam]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    staticcheck:
      checks: [all, -QF1001, -QF1008, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022] # the defaults, less two rewrites that hide meaning
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-same-issues: 0
