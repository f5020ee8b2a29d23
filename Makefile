# The Go modules: the product, its tests, and the packet lab with its third-party enforcer.
MODULES := . test test/packets
TOOL := go tool -modfile=tools/go.mod
GENERATED := api db deploy docs/plugins.md internal/transport/rest web/dist web/src
CHART := deploy/helm/bulkhead

# A release is a git tag. Any other commit is named after the release that the chart is for.
APP_VERSION := $(shell sed -n 's/^appVersion: //p' $(CHART)/Chart.yaml)
VERSION := $(shell git describe --tags --match 'v*' --exact-match --dirty 2>/dev/null || \
	echo v$(APP_VERSION)-dev.$$(git describe --always --exclude '*' --dirty 2>/dev/null || echo unknown))
STAMP := -X github.com/bulkhead-dev/bulkhead/internal/base/version.stamped=$(VERSION)

IMAGE := localhost/bulkhead
TAG := $(APP_VERSION)
ARCH = $(shell go env GOARCH)
IMAGE_TAR := dist/bulkhead-image.tar
DIST := dist
PLATFORMS := linux_amd64 linux_arm64 darwin_amd64 darwin_arm64

# Everything is built as a release is, so that all targets share one build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath
# make lint runs all of go vet. A test run's own part of it would analyse every dependency a second time.
TEST := go test -vet=off
export BULKHEAD_BIN := $(CURDIR)/bin/bulkhead

# The one package of the product whose tests start real servers. All others have unit tests only.
WITH_SERVERS := ./internal/ops/local
UNIT = $(filter-out $(shell go list $(WITH_SERVERS)),$(shell go list ./...))
# The linker and the unit tests have small heaps, and by default spend much of their time collecting garbage.
UNIT_TEST := GOGC=400 $(TEST)
# The end-to-end tests in which watches, workers, sweeps and requests overlap. They also run with the race detector.
CONCURRENT := $(patsubst %,test/e2e/%_test.go,drift hold inventory mcp namespaces serving) \
	$(patsubst %,test/guardrails/%_test.go,bundles images webhook)
CONCURRENT_TESTS = $(shell sed -n 's/^func \(Test[A-Za-z0-9_]*\).*/\1/p' $(CONCURRENT) | paste -s -d '|' -)
RACE_BIN := $(CURDIR)/bin/race/bulkhead
FAULTS := $(TEST) -count=1 -parallel 8 -timeout 15m ./faults/...

.PHONY: help run build build-race image push dist FORCE test test-unit test-product test-e2e test-faults test-race \
	test-browser test-packets test-cilium test-node test-deploy bench explore generate check-generated lint

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: build ## Try Bulkhead on a private database and control plane (ARGS="--listen ...")
	@exec bin/bulkhead dev $(ARGS)

build: ## Build bin/bulkhead and bin/bulkhead-admission
	go build -ldflags '$(STAMP)' -o bin/ ./cmd/...

build-race:
	CGO_ENABLED=1 go build -race -ldflags '$(STAMP)' -o $(dir $(RACE_BIN)) ./cmd/...

image: bin/linux_$(ARCH)/bulkhead bin/release ## Build dist/bulkhead-image.tar, without Docker (IMAGE=, TAG=, ARCH=)
	@mkdir -p $(dir $(IMAGE_TAR))
	bin/release image $< $(IMAGE):$(TAG) $(VERSION) $(IMAGE_TAR)

push: image ## Build the image and push it (IMAGE=registry.example.com/bulkhead)
	$(if $(filter localhost/%,$(IMAGE)),$(error Name your registry: make push IMAGE=registry.example.com/bulkhead))
	$(TOOL) crane push $(IMAGE_TAR) $(IMAGE):$(TAG)

dist: $(PLATFORMS:%=bin/%/bulkhead) bin/release ## Build release archives and checksums in dist/ (PLATFORMS=)
	@mkdir -p $(DIST)
	bin/release archives $(VERSION) $(DIST) $(filter %/bulkhead,$^)

bin/%/bulkhead: FORCE
	GOOS=$(word 1,$(subst _, ,$*)) GOARCH=$(word 2,$(subst _, ,$*)) go build -buildvcs=false -ldflags '-s -w $(STAMP)' -o $(@D)/ ./cmd/...

bin/release: FORCE
	GOOS= GOARCH= go build -C tools -o ../$@ ./release

# The end-to-end tests often wait for a server, so all packages run at once.
test: build ## Unit, end-to-end and property tests, on real PostgreSQL and a real API server
	@$(MAKE) --no-print-directory -j2 test-product test-e2e

test-unit: ## Only the tests that need no server (ARGS="-run TestName")
	@$(UNIT_TEST) -tags quick $(ARGS) $(UNIT)

test-product:
	$(UNIT_TEST) ./...

test-e2e: build
	cd test && $(TEST) -count=1 -p 3 -parallel 4 -timeout 25m ./e2e/... ./guardrails/... ./property/... ./upgrade/...

test-faults: build ## Kill, freeze and cut off real processes
	cd test && $(FAULTS)

test-race: build-race $(CONCURRENT) ## Unit, concurrent end-to-end and fault tests with the race detector (needs a C compiler)
	@CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 $(TEST) -race $(UNIT)
	@cd test && BULKHEAD_BIN=$(RACE_BIN) $(TEST) -count=1 -parallel 4 -timeout 25m -run '^($(CONCURRENT_TESTS))$$' ./e2e/... ./guardrails/...
	cd test && BULKHEAD_BIN=$(RACE_BIN) $(FAULTS)

test-browser: build web/node_modules ## The page in Chromium (needs Node.js and Chromium)
	cd web && npm run test:browser

test-packets: build ## Real packets under kube-router (Linux; needs iproute2, iptables, ipset and conntrack)
	cd test/packets && $(TEST) -count=1 -timeout 30m -skip '^TestHubble' . $(ARGS)

test-cilium: build web/node_modules ## The same tests under Cilium, and Hubble's (also needs root, clang-19, llvm-19, bpftool, Node.js and Chromium)
	cd test/packets && BULKHEAD_LAB_PLUGIN=cilium $(TEST) -count=1 -timeout 40m -skip '^TestKubeRouter' . $(ARGS)

test-node: build image ## The chart on real kubelets and containerd (Debian, root, cgroup v1)
	cd test/packets && BULKHEAD_IMAGE_ARCHIVE=$(abspath $(IMAGE_TAR)) $(TEST) -count=1 -timeout 20m ./node

test-deploy: build ## The chart, compose, image and archives (needs git, promtool and docker-compose)
	cd test && $(TEST) -count=1 -parallel 4 ./deploy/...

bench: build ## Measure against a bare client and a poller (ARGS="-teams 100,1000,10000")
	cd test && $(TEST) -count=1 -timeout 2h -run "^$$" -bench . -benchtime 1x ./bench $(ARGS)

explore: build ## Fuzz the parsers, then run the property tests with random seeds (FUZZTIME=, FUZZ=, ROUNDS=, SEED=)
	tools/explore.sh

generate: web/node_modules ## Rebuild every generated file, the page included
	$(TOOL) sqlc generate -f db/sqlc.yaml
	$(TOOL) oapi-codegen -config api/codegen.yaml api/openapi.yaml
	$(TOOL) oapi-codegen -config internal/transport/rest/codegen.yaml api/openapi.yaml
	$(TEST) ./internal/ops/permissions ./internal/model/plugin -update
	cd web && npm run generate && npm run build

check-generated: generate ## Fail if a committed generated file is stale
	@stale=$$(git status --porcelain -- $(GENERATED)); \
	test -z "$$stale" || { echo "Stale; run make generate and commit:"; echo "$$stale"; exit 1; }

# golangci-lint caches findings with their files' paths. In another checkout it would miss what is generated or marked nolint.
lint: export GOLANGCI_LINT_CACHE = $(shell go env GOCACHE)-lint/$(firstword $(shell pwd -P | cksum))
lint: web/node_modules ## go vet, golangci-lint, and the page's linter and type checker
	for module in $(MODULES); do (cd $$module && go mod tidy -diff && go vet ./... && golangci-lint run ./...) || exit 1; done
	cd web && npm run typecheck && npm run lint

web/node_modules: web/package-lock.json
	cd web && npm ci
	@touch $@
