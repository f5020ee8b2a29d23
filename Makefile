# The Go modules: the product, its tests, and the packet lab with its third-party enforcer.
MODULES := . test test/packets
TOOL := go tool -modfile=tools/go.mod
GENERATED := api db internal/httpapi web/dist web/src

export BULKHEAD_BIN := $(CURDIR)/bin/bulkhead

.PHONY: help run build test test-faults test-browser test-packets bench generate check-generated lint

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: build ## Try Bulkhead on a private database and control plane (ARGS="--listen ...")
	@exec bin/bulkhead dev $(ARGS)

build: ## Build bin/bulkhead
	go build -o bin/bulkhead ./cmd/bulkhead

test: build ## Unit, end-to-end and property tests, on real PostgreSQL and a real API server
	go test ./...
	cd test && go test -count=1 -parallel 4 ./e2e/... ./property/...

test-faults: build ## Kill, freeze and cut off real processes
	cd test && go test -count=1 -parallel 8 -timeout 15m ./faults/...

test-browser: build web/node_modules ## The page in Chromium (needs Node.js and Chromium)
	cd web && npm run test:browser

test-packets: build ## Real packets (Linux; needs iproute2, iptables, ipset and conntrack)
	cd test/packets && go test -count=1 -timeout 15m ./...

bench: build ## Measure against a bare client and a poller (ARGS="-teams 100,1000,10000")
	cd test && go test -count=1 -timeout 2h -run "^$$" -bench . -benchtime 1x ./bench $(ARGS)

generate: web/node_modules ## Rebuild every generated file, the page included
	$(TOOL) sqlc generate -f db/sqlc.yaml
	$(TOOL) oapi-codegen -config api/codegen.yaml api/openapi.yaml
	$(TOOL) oapi-codegen -config internal/httpapi/codegen.yaml api/openapi.yaml
	cd web && npm run generate && npm run build

check-generated: generate ## Fail if a committed generated file is stale
	@stale=$$(git status --porcelain -- $(GENERATED)); \
	test -z "$$stale" || { echo "Stale; run make generate and commit:"; echo "$$stale"; exit 1; }

lint: web/node_modules ## go vet, golangci-lint, and the page's linter and type checker
	for module in $(MODULES); do (cd $$module && go mod tidy -diff && go vet ./... && golangci-lint run ./...) || exit 1; done
	cd web && npm run typecheck && npm run lint

web/node_modules: web/package-lock.json
	cd web && npm ci
	@touch $@
