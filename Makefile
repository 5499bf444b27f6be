# Targets that need a real API server or golangci-lint install them into .tools/.
TOOLS = $$($(CURDIR)/hack/install-tools.sh)
WITH_SERVER = KUBEBUILDER_ASSETS=$${KUBEBUILDER_ASSETS:-$(TOOLS)}
FUZZTIME ?= 5s

# One setting for all builds, or Kubernetes' packages are compiled twice.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

.PHONY: test race vet lint fuzz tools conformance test-dropin bench bench-v7 generate release

test:
	go test ./...

race:
	go test -race ./value ./schema ./fieldpath ./typed ./merge
	go test -race ./managedfields -run Concurren

vet:
	go build ./...
	go vet ./...
	cd conformance && go vet ./...

lint:
	$(TOOLS)/golangci-lint run ./...
	cd conformance && $(TOOLS)/golangci-lint run ./...

FUZZ = -run '^$$' -fuzztime $(FUZZTIME) -fuzzminimizetime 50x -fuzz
fuzz:
	go test ./fieldpath $(FUZZ) FuzzFieldsV1
	go test ./fieldpath $(FUZZ) FuzzPathText
	go test ./typed $(FUZZ) FuzzSchema
	go test ./openapi $(FUZZ) FuzzLoad
	go test ./internal/fixture $(FUZZ) FuzzScenario
	go test ./internal/manifest $(FUZZ) FuzzParse
	go test ./internal/cli/term $(FUZZ) FuzzOutputReadsBack
	cd conformance && go test ./differential $(FUZZ) FuzzFieldsV1

tools:
	hack/install-tools.sh

conformance:
	cd conformance && $(WITH_SERVER) go test -count=1 -timeout 30m ./...

test-dropin:
	cd conformance && $(WITH_SERVER) go test ./dropin/suites ./dropin/adoption ./dropin/apiserver -count=1 -p 1 -timeout 90m -all

bench:
	cd conformance && $(WITH_SERVER) go run ./bench

bench-v7:
	cd conformance && go run ./bench -peer v7

generate:
	cd conformance && $(WITH_SERVER) go run ./genbuiltin && go run ./dropin/generate
	go run ./hack/pictures

release:
	go run ./hack/release -version $(VERSION)
