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
    # These import rules hold the layout in docs/internals/architecture.md. Only internal/serve may import every part.
    depguard:
      rules:
        api:
          list-mode: lax
          files: ["${base-path}/api/**", "!$test"]
          deny:
            - { pkg: github.com/andon/andon, desc: "api imports no other package of this module" }
        client:
          list-mode: lax
          files: ["${base-path}/client/**", "!$test"]
          allow:
            - github.com/andon/andon/api
          deny:
            - { pkg: github.com/andon/andon, desc: "client is public, and imports only api" }
        lib:
          list-mode: lax
          files: ["${base-path}/internal/lib/**", "${base-path}/internal/config/**", "!$test"]
          allow:
            - github.com/andon/andon/api
            - github.com/andon/andon/internal/lib
          deny:
            - { pkg: github.com/andon/andon, desc: "lib and config import only api and lib" }
        workerrpc:
          list-mode: lax
          files: ["${base-path}/internal/workerrpc/**", "!$test"]
          allow:
            - github.com/andon/andon/api
            - github.com/andon/andon/internal/lib
          deny:
            - { pkg: github.com/andon/andon, desc: "the protocol depends on neither the core nor the worker" }
        core:
          list-mode: lax
          files: ["${base-path}/internal/core/**", "!$test"]
          allow:
            - github.com/andon/andon/api
            - github.com/andon/andon/internal/core
            - github.com/andon/andon/internal/lib
            - github.com/andon/andon/internal/workerrpc
          deny:
            - { pkg: github.com/andon/andon, desc: "the core reaches workers only through workerrpc" }
            - { pkg: os/exec, desc: "the core never runs git, tmux or an agent" }
        core-rules:
          list-mode: lax
          files: ["${base-path}/internal/core/{session,race,backlog,fork}/**", "!$test"]
          allow:
            - github.com/andon/andon/api
            - github.com/andon/andon/internal/core/session
          deny:
            - { pkg: github.com/andon/andon, desc: "these rules are pure functions, with no store or worker" }
            - { pkg: os$, desc: "these rules do no I/O" }
        git:
          list-mode: lax
          files: ["${base-path}/internal/git/**", "!$test"]
          allow:
            - github.com/andon/andon/api
            - github.com/andon/andon/internal/git
            - github.com/andon/andon/internal/lib
          deny:
            - { pkg: github.com/andon/andon, desc: "git knows nothing of sessions, workers or the core" }
        agent:
          list-mode: lax
          files: ["${base-path}/internal/agent/**", "!$test"]
          allow:
            - github.com/andon/andon/api
            - github.com/andon/andon/internal/agent
            - github.com/andon/andon/internal/config
            - github.com/andon/andon/internal/lib
          deny:
            - { pkg: github.com/andon/andon, desc: "an agent knows nothing of the holder or the worker that runs it" }
        holder:
          list-mode: lax
          files: ["${base-path}/internal/holder/**", "!$test"]
          allow:
            - github.com/andon/andon/api
            - github.com/andon/andon/internal/agent
            - github.com/andon/andon/internal/holder
            - github.com/andon/andon/internal/lib
            - github.com/andon/andon/internal/sandbox/bridge
            - github.com/andon/andon/internal/sandbox/filesync
            - github.com/andon/andon/internal/worker/runtime$
          deny:
            - { pkg: github.com/andon/andon, desc: "the holder shares only the runtime contract with the worker" }
        sandbox:
          list-mode: lax
          files: ["${base-path}/internal/sandbox/**", "!$test"]
          allow:
            - github.com/andon/andon/api
            - github.com/andon/andon/internal/config
            - github.com/andon/andon/internal/git
            - github.com/andon/andon/internal/holder
            - github.com/andon/andon/internal/lib
            - github.com/andon/andon/internal/sandbox
            - github.com/andon/andon/internal/worker/runtime
          deny:
            - { pkg: github.com/andon/andon, desc: "a sandbox is a runtime, and knows nothing else of the worker" }
        worker:
          list-mode: lax
          files: ["${base-path}/internal/worker/**", "!$test"]
          allow:
            - github.com/andon/andon/api
            - github.com/andon/andon/client
            - github.com/andon/andon/internal/agent
            - github.com/andon/andon/internal/config
            - github.com/andon/andon/internal/git
            - github.com/andon/andon/internal/holder
            - github.com/andon/andon/internal/lib
            - github.com/andon/andon/internal/worker
            - github.com/andon/andon/internal/workerrpc
          deny:
            - { pkg: github.com/andon/andon, desc: "the worker reaches the core through workerrpc, and sandboxes through the runtime contract" }
            - { pkg: database/sql, desc: "a worker never opens the core's database" }
        worker-features:
          list-mode: lax
          files: ["${base-path}/internal/worker/*/**", "!$test"]
          deny:
            - { pkg: github.com/andon/andon/internal/worker$, desc: "a feature takes a session and a reporter, never the Worker" }
        wiring:
          list-mode: lax
          files: ["${base-path}/internal/**", "!${base-path}/internal/serve/**", "!$test"]
          allow:
            - github.com/andon/andon/internal/agent/agentconfig
            - github.com/andon/andon/internal/agent/background
            - github.com/andon/andon/internal/agent/cmdline
            - github.com/andon/andon/internal/agent/protocol
          deny:
            - { pkg: github.com/andon/andon/internal/agent/, desc: "only serve names an agent or a sandbox engine" }
            - { pkg: github.com/andon/andon/internal/sandbox/engine/, desc: "only serve names an agent or a sandbox engine" }
        cli:
          list-mode: lax
          files: ["${base-path}/internal/cli/**", "!$test"]
          allow:
            - github.com/andon/andon/api
            - github.com/andon/andon/client
            - github.com/andon/andon/internal/cli
            - github.com/andon/andon/internal/config
            - github.com/andon/andon/internal/lib
            - github.com/andon/andon/internal/plugins
            - github.com/andon/andon/internal/serve
          deny:
            - { pkg: github.com/andon/andon, desc: "the CLI reaches the core only through client" }
        plugins:
          list-mode: lax
          files: ["${base-path}/internal/plugins/**", "!$test"]
          allow:
            - github.com/andon/andon/api
            - github.com/andon/andon/client
            - github.com/andon/andon/internal/lib
            - github.com/andon/andon/internal/plugins
          deny:
            - { pkg: github.com/andon/andon, desc: "a plugin reaches the core only through client" }
        product:
          list-mode: lax
          files: ["${base-path}/api/**", "${base-path}/client/**", "${base-path}/cmd/**", "${base-path}/internal/**", "!$test"]
          deny:
            - { pkg: github.com/andon/andon/e2e, desc: "test code stays out of the binary" }
            - { pkg: github.com/andon/andon/bench, desc: "test code stays out of the binary" }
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
      - path: ^internal/(worker/runtime/tmux|sandbox|agent)/ # these methods are documented on the interface that they implement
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
