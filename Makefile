GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)

# As for the image, so that Go compiles each package once for tests, the lab and releases.
export CGO_ENABLED ?= 0

PROMTOOL ?= promtool

.PHONY: test race repeat fuzz lint check-monitoring generate check-generated bench bench-planners chaos

# The slowest start first, so that none is left to run alone at the end.
PACKAGES ?= ./test/chart ./test/manager ./test/workloads ./...

# The first run builds the sandbox's control plane, hence the long timeout.
test:
	go test -timeout 60m $(PACKAGES)

race:
	CGO_ENABLED=1 go test -race -timeout 60m $(PACKAGES)

RUNS ?= 10

repeat:
	go test -count 1 -timeout 0 -exec '"$(CURDIR)/hack/repeat" $(RUNS)' $(PACKAGES)

FUZZTIME ?= 2m

# Go fuzzes one target at a time.
fuzz:
	@git grep -oP '^func \KFuzz\w+' -- '*_test.go' | while IFS=: read -r file target; do \
	  echo "== $$target"; go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) "./$${file%/*}" || exit; done

lint:
	GOOS=linux go vet -tags e2e ./...
	GOOS=windows go vet ./...
	$(GOLANGCI_LINT) run ./...
	cd tools && $(GOLANGCI_LINT) run ./...

# The dashboard's queries are checked as recording rules.
check-monitoring:
	$(PROMTOOL) check rules --lint-fatal deploy/monitoring/alerts.yaml
	$(PROMTOOL) test rules deploy/monitoring/alerts_test.yaml
	{ echo 'groups: [{name: dashboard, rules: ['; grep -oP '"expr": "(\\.|[^"])*"' deploy/monitoring/dashboard.json | \
	  awk '{ print " {record: query" NR ", " $$0 "}," }'; echo ' ]}]'; } | $(PROMTOOL) check rules /dev/stdin

generate:
	go -C tools build -o ../bin/ sigs.k8s.io/controller-tools/cmd/controller-gen ./finishcrds
	bin/controller-gen object crd paths=./api/... output:crd:dir=deploy/crds
	bin/finishcrds deploy/crds/*.yaml
	go run ./hack/reference

check-generated: generate
	go mod tidy
	go -C tools mod tidy
	@stale=$$(git status --porcelain -- api deploy docs/reference go.mod go.sum tools); \
	test -z "$$stale" || { echo "Stale generated files; commit these:"; echo "$$stale"; exit 1; }

bench:
	go build -o bin/ ./cmd/refit-manager ./test/bench
	bin/bench -manager bin/refit-manager $(BENCH_FLAGS)

FAULTS ?= 1000
SEED ?= 1

chaos:
	go test -v -count 1 -timeout 0 ./test/chaos -faults $(FAULTS) -seed $(SEED)

bench-planners:
	go test -p 1 -run '^$$' -bench Plan ./internal/workload/.../planner

-include mk/*.mk
