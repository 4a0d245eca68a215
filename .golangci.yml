version: "2"

run:
  build-tags: [heavy]

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - godox
    - intrange
    - makezero
    - modernize
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - rowserrcheck
    - testifylint
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    # The three wings share only api and client. internal/serve wires them together.
    depguard:
      rules:
        api:
          list-mode: lax
          files: ["${base-path}/api/**", "!$test"]
          deny:
            - { pkg: github.com/andon/andon, desc: api imports nothing of ours }
        memory:
          list-mode: lax
          files: ["${base-path}/internal/memory/**", "!$test"]
          deny:
            - { pkg: github.com/andon/andon, desc: "memory is a leaf, and imports nothing of ours" }
        client:
          list-mode: lax
          files: ["${base-path}/client/**", "${base-path}/internal/config/**", "!$test"]
          allow: [github.com/andon/andon/api]
          deny:
            - { pkg: github.com/andon/andon, desc: client and config import only api }
        core:
          list-mode: lax
          files: ["${base-path}/internal/core/**"]
          allow:
            - github.com/andon/andon/api
            - github.com/andon/andon/client
            - github.com/andon/andon/internal/core
            - github.com/andon/andon/internal/disk
            - github.com/andon/andon/internal/folderlock
            - github.com/andon/andon/internal/link
            - github.com/andon/andon/internal/memory
            - github.com/andon/andon/internal/pgtest
          deny:
            - { pkg: github.com/andon/andon, desc: the core shares only api and client with the other wings }
            - { pkg: os/exec, desc: "the core never runs git, tmux or an agent" }
        worker:
          list-mode: lax
          files: ["${base-path}/internal/worker/**"]
          allow:
            - github.com/andon/andon/api
            - github.com/andon/andon/client
            - github.com/andon/andon/internal/config
            - github.com/andon/andon/internal/disk
            - github.com/andon/andon/internal/folderlock
            - github.com/andon/andon/internal/process
            - github.com/andon/andon/internal/worker
          deny:
            - { pkg: github.com/andon/andon, desc: a worker shares only api and client with the other wings }
            - { pkg: database/sql, desc: a worker never opens the core's database }
        cli:
          list-mode: lax
          files: ["${base-path}/internal/cli/**"]
          allow:
            - github.com/andon/andon/api
            - github.com/andon/andon/client
            - github.com/andon/andon/internal/cli
            - github.com/andon/andon/internal/config
            - github.com/andon/andon/internal/plugins
            - github.com/andon/andon/internal/process
            - github.com/andon/andon/internal/serve
          deny:
            - { pkg: github.com/andon/andon, desc: the CLI reaches the core only through client }
        plugins:
          list-mode: lax
          files: ["${base-path}/internal/plugins/**"]
          allow:
            - github.com/andon/andon/api
            - github.com/andon/andon/client
            - github.com/andon/andon/internal/plugins
          deny:
            - { pkg: github.com/andon/andon, desc: a plugin reaches the core only through client }
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable: [require-error] # a failed check of an error need not end the test

  exclusions:
    presets: [std-error-handling]
    rules:
      - text: exported method \S+\.(EventType|FrameName|Close|Error|String|Read|Write) should have comment
        linters: [revive]
      - path: ^internal/(link/|worker/(runtime/(tmux|sandbox|docker|kubernetes|microvm)|agent/))  # they are documented on the interface that they implement
        text: "^exported: exported method"
        linters: [revive]
      - path: ^e2e/
        text: "^exported:"
        linters: [revive]
      - path: ^e2e/ # the harness closes every response when the test ends
        linters: [bodyclose]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/andon/andon]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
