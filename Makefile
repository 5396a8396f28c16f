# `make build` and `make test` need only Go. What the other targets need is in .ci/run.

CACHE := $(CURDIR)/.cache

GOLANGCI_VERSION := v2.15.0
GOLANGCI_LINT ?= $(CACHE)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

RABBITMQ_VERSION := 4.2.5
# A conda environment with rabbitmq-server. It is created if it does not exist.
RABBITMQ ?= $(CACHE)/rabbitmq-$(RABBITMQ_VERSION)

MVN := mvn --batch-mode --no-transfer-progress --file interop/jms/pom.xml
INTEROP_TEST := go test -tags interop -count=1 -timeout 20m -v

CLIENT := $(CACHE)/bin/bench-client
CLIENT_SOURCES := $(wildcard interop/bench/client/*.c)
CLIENT_CFLAGS := -std=c11 -D_POSIX_C_SOURCE=200809L -O2 -Wall -Wextra -Werror

.PHONY: build test race lint lint-go lint-java lint-c interop interop-jms interop-crash interop-reclaim bench bench-jms

build:
	go build -o jetbus ./cmd/jetbus

test:
	go test ./...

race:
	go test -race ./...

lint: lint-go lint-java lint-c

lint-go: $(GOLANGCI_LINT)
	go vet -tags interop ./...
	$(GOLANGCI_LINT) run ./...

lint-java:
	$(MVN) --quiet test-compile checkstyle:check

lint-c: $(CLIENT)
	cppcheck --quiet --error-exitcode=1 --std=c11 --enable=warning,style,performance,portability $(CLIENT_SOURCES)

interop: interop-jms interop-crash interop-reclaim

# One class: make interop-jms JMS_FLAGS=-Dtest=PullTest
interop-jms: build
	go build -o $(CACHE)/bin/ ./interop/jms/stompreply
	$(MVN) test $(JMS_FLAGS)

# Other kill points: make interop-crash CRASH_FLAGS='-seed 7 -kills 100'
interop-crash:
	$(INTEROP_TEST) -run TestKillUnderLoad ./interop/crash $(CRASH_FLAGS)

interop-reclaim:
	$(INTEROP_TEST) ./interop/reclaim

# A short look at one broker: make bench ONLY=jetbus BENCH_FLAGS='-rounds 1 -round 3s'
bench: $(CLIENT) $(if $(filter jetbus,$(ONLY)),,$(RABBITMQ)/bin/rabbitmq-server)
	go run ./interop/bench -client $(CLIENT) -rabbitmq $(RABBITMQ) -data $(CACHE) -only=$(ONLY) $(BENCH_FLAGS)

# A hundredth of the work: make bench-jms BENCH_FLAGS=-short
bench-jms:
	go test -run '^$$' -bench . -benchtime 1x -timeout 30m $(BENCH_FLAGS) .

$(CLIENT): $(CLIENT_SOURCES) $(wildcard interop/bench/client/*.h)
	mkdir -p $(@D)
	$(CC) $(CLIENT_CFLAGS) -o $@ $(CLIENT_SOURCES) -lqpid-proton

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(RABBITMQ)/bin/rabbitmq-server:
	micromamba create --yes --quiet --prefix $(RABBITMQ) --channel conda-forge rabbitmq-server=$(RABBITMQ_VERSION)
