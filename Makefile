# Each target first installs the tools that it needs. On a terminal, it asks before installing.

export CGO_ENABLED := 0
# With no paths in the builds, checkouts can share Go's build cache.
export GOFLAGS += -trimpath

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS := -s -w -X github.com/andon/andon/internal/cli.release=$(VERSION)

# The end-to-end tests whose outcome depends most on the version of tmux.
TMUX_TESTS := $(patsubst %,e2e/%_test.go,terminal/input terminal/screen terminal/recording terminal/attach agents/typist)

.PHONY: help run build test test-go test-web test-all test-tmux soak fuzz lint generate check-generated dist check-dist bench bench-go bench-web test-programs
.NOTPARALLEL:

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-16s %s\n", $$1, $$2 }' Makefile

run: build ## Run Andon in the foreground; ARGS are flags for andon serve
	@scripts/need git tmux
	bin/andon serve $(ARGS)

build: ## Build bin/andon; needs only Go
	go build -buildvcs=false -ldflags '$(LDFLAGS)' -o bin/andon ./cmd/andon

test: ## Run the Go, web and browser tests
	@scripts/need git tmux vim nano git-crypt git-lfs direnv venv chromium npm-packages
	@$(MAKE) --no-print-directory test-go test-web

test-go: ## Run the Go tests alone
	@scripts/need git tmux vim nano mke2fs git-crypt git-lfs direnv venv
	@scripts/agents pi >/dev/null
	@scripts/tool --where postgres >/dev/null
	scripts/test-go

test-web: test-programs ## Run the web and browser tests alone
	@scripts/need git tmux vim chromium npm-packages
	@scripts/agents pi >/dev/null
	cd web && npm test
	cd web && CHROMIUM="$$(../scripts/find-chromium)" npm run e2e

test-programs: build
	go build -o bin/andon-standin ./e2e/fakes/standin
	go build -o bin/bd-standin ./e2e/fakes/bdstandin
	go build -o bin/puppet ./e2e/fakes/puppet
	go build -o bin/acpstandin ./e2e/fakes/acpstandin
	go build -o bin/scripted-model ./e2e/fakes/model/serve

test-all: ## Run what make test leaves out: the heavy tests, the race detector and the newest tmux
	@scripts/need git tmux vim cc ip ps openssl nginx asciinema mke2fs lz4 systemd git-crypt git-lfs venv
	scripts/test-heavy
	CGO_ENABLED=1 go test -race -p 3 ./client/... ./internal/...
	@$(MAKE) --no-print-directory test-tmux

test-tmux: ## Run the terminal's tests on the newest tmux that conda-forge has
	scripts/tool --with tmux go test ./internal/worker/runtime/tmux
	scripts/tool --with tmux go test -p 2 -parallel 2 ./e2e/terminal ./e2e/agents -run "$$(scripts/tests-in $(TMUX_TESTS))"

soak: ## Kill Andon 1,000 times under load, and fill its disks; ARGS are flags such as -seed N
	@scripts/need git tmux
	@scripts/agents pi >/dev/null
	go test -v -count=1 -timeout 90m $(if $(filter Linux,$(shell uname)),-exec 'unshare -Urm') ./e2e/soak -kills 1000 -pi $(if $(filter Linux,$(shell uname)),-fill) $(ARGS)

fuzz: ## Run each fuzzer for FUZZTIME, by default 10s
	scripts/fuzz $(FUZZTIME)

lint: ## Run the linters and the type checker
	@scripts/need npm-packages
	scripts/tool golangci-lint run
	scripts/tool golangci-lint fmt --diff
	GOOS=darwin go vet -tags heavy ./...
	cd web && npm run lint
	cd web && npm run typecheck

generate: ## Rebuild the OpenAPI file, the CLI reference, the web client and web/dist
	@scripts/need npm-packages
	@mkdir -p bin
	go run ./internal/core/server/openapi > bin/openapi.json
	mv bin/openapi.json docs/openapi.json
	go run ./internal/cli/reference > bin/cli.md
	mv bin/cli.md docs/reference/cli.md
	cd web && npm run generate
	cd web && npm run build

check-generated: ## Fail if generated files are stale, or go.mod is untidy
	scripts/check-generated
	go mod tidy -diff

dist: ## Build the archives and .deb packages, in dist/
	scripts/tool goreleaser release --snapshot --clean --parallelism 1

check-dist: dist ## Install each package, and run the main job with it
	scripts/check-dist

bench: ## Measure speed and memory against their peers; with ARGS, as bench-go
	@$(MAKE) --no-print-directory --keep-going bench-go $(if $(ARGS),,bench-web)

bench-go: test-programs ## Measure all but the workspace; ARGS are flags for ./bench
	@scripts/need git tmux
	@scripts/agents pi >/dev/null
	@scripts/tool --where postgres >/dev/null
	scripts/tool --with ttyd go run ./bench $(ARGS)

bench-web: test-programs ## Measure the workspace in Chromium; ARGS picks among paint, rail, memory and size
	@scripts/need git tmux chromium npm-packages
	cd web && CHROMIUM="$$(../scripts/find-chromium)" ../scripts/tool --with ttyd npm run -s bench -- $(ARGS)
