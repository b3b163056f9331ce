version: "2"
run:
  allow-serial-runners: true
linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/onlooker/onlooker
