version: "2"
run:
  build-tags: [exports]
linters:
  enable: [bodyclose, errorlint, misspell, nolintlint, unconvert, unparam]
  settings:
    staticcheck:
      checks: [all, -QF1001, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022] # the defaults, less rewriting by De Morgan's law
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-same-issues: 0
