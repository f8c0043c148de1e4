version: "2"

run:
  timeout: 15m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling, common-false-positives]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming
    # Imports point down the layers of docs/architecture.md: each rule denies a layer to all that lie below it.
    depguard:
      rules:
        below-examples:
          files: ["!$test", "${base-path}/cmd/upspout/**", "${base-path}/app/**", "${base-path}/components/**", "${base-path}/services/**", "${base-path}/repository/**", "${base-path}/topology/**", "${base-path}/internal/task/**", "${base-path}/di/**", "${base-path}/internal/wiring/**", "${base-path}/internal/binding/**", "${base-path}/fault/**", "${base-path}/deadletter/**", "${base-path}/ops/**"]
          deny:
            - {pkg: github.com/upspout/upspout/examples, desc: imports point down the layers}
        below-scaffolder:
          files: ["!$test", "${base-path}/app/**", "${base-path}/components/**", "${base-path}/services/**", "${base-path}/repository/**", "${base-path}/topology/**", "${base-path}/internal/task/**", "${base-path}/di/**", "${base-path}/internal/wiring/**", "${base-path}/internal/binding/**", "${base-path}/fault/**", "${base-path}/deadletter/**", "${base-path}/ops/**"]
          deny:
            - {pkg: github.com/upspout/upspout/cmd/upspout, desc: imports point down the layers}
        below-app:
          files: ["!$test", "${base-path}/components/**", "${base-path}/services/**", "${base-path}/repository/**", "${base-path}/topology/**", "${base-path}/internal/task/**", "${base-path}/di/**", "${base-path}/internal/wiring/**", "${base-path}/internal/binding/**", "${base-path}/fault/**", "${base-path}/deadletter/**", "${base-path}/ops/**"]
          deny:
            - {pkg: github.com/upspout/upspout/app, desc: imports point down the layers}
        below-components:
          files: ["!$test", "${base-path}/services/**", "${base-path}/repository/**", "${base-path}/topology/**", "${base-path}/internal/task/**", "${base-path}/di/**", "${base-path}/internal/wiring/**", "${base-path}/internal/binding/**", "${base-path}/fault/**", "${base-path}/deadletter/**", "${base-path}/ops/**"]
          deny:
            - {pkg: github.com/upspout/upspout/components, desc: imports point down the layers}
        below-rules:
          files: ["!$test", "${base-path}/services/*.go", "${base-path}/repository/**", "${base-path}/topology/**", "${base-path}/internal/task/**", "${base-path}/di/**", "${base-path}/internal/wiring/**", "${base-path}/internal/binding/**", "${base-path}/fault/**", "${base-path}/deadletter/**", "${base-path}/ops/**"]
          deny:
            - {pkg: github.com/upspout/upspout/services/rules, desc: imports point down the layers}
            - {pkg: github.com/upspout/upspout/services/zookeeper, desc: imports point down the layers}
        below-services:
          files: ["!$test", "${base-path}/repository/**", "${base-path}/topology/**", "${base-path}/internal/task/**", "${base-path}/di/**", "${base-path}/internal/wiring/**", "${base-path}/internal/binding/**", "${base-path}/fault/**", "${base-path}/deadletter/**", "${base-path}/ops/**"]
          deny:
            - {pkg: github.com/upspout/upspout/services, desc: imports point down the layers}
        below-repository:
          files: ["!$test", "${base-path}/topology/**", "${base-path}/internal/task/**", "${base-path}/di/**", "${base-path}/internal/wiring/**", "${base-path}/internal/binding/**", "${base-path}/fault/**", "${base-path}/deadletter/**", "${base-path}/ops/**"]
          deny:
            - {pkg: github.com/upspout/upspout/repository, desc: imports point down the layers}
        below-engines:
          files: ["!$test", "${base-path}/topology/*.go", "${base-path}/internal/task/**", "${base-path}/di/**", "${base-path}/internal/wiring/**", "${base-path}/internal/binding/**", "${base-path}/fault/**", "${base-path}/deadletter/**", "${base-path}/ops/**"]
          deny:
            - {pkg: github.com/upspout/upspout/topology/local, desc: imports point down the layers}
            - {pkg: github.com/upspout/upspout/topology/storm, desc: imports point down the layers}
            - {pkg: github.com/upspout/upspout/topology/topologytest, desc: imports point down the layers}
        below-topology:
          files: ["!$test", "${base-path}/internal/task/**", "${base-path}/di/**", "${base-path}/internal/wiring/**", "${base-path}/internal/binding/**", "${base-path}/fault/**", "${base-path}/deadletter/**", "${base-path}/ops/**"]
          deny:
            - {pkg: github.com/upspout/upspout/topology, desc: imports point down the layers}
        below-task:
          files: ["!$test", "${base-path}/di/**", "${base-path}/internal/wiring/**", "${base-path}/internal/binding/**", "${base-path}/fault/**", "${base-path}/deadletter/**", "${base-path}/ops/**"]
          deny:
            - {pkg: github.com/upspout/upspout/internal/task, desc: imports point down the layers}
        below-di:
          files: ["!$test", "${base-path}/internal/wiring/**", "${base-path}/internal/binding/**", "${base-path}/fault/**", "${base-path}/deadletter/**", "${base-path}/ops/**"]
          deny:
            - {pkg: github.com/upspout/upspout/di, desc: imports point down the layers}
        below-wiring:
          files: ["!$test", "${base-path}/internal/binding/**", "${base-path}/fault/**", "${base-path}/deadletter/**", "${base-path}/ops/**"]
          deny:
            - {pkg: github.com/upspout/upspout/internal/wiring, desc: imports point down the layers}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/upspout/upspout]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
