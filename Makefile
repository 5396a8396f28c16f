# `make build`, `make install` and `make test` need only Go. What the other targets need is in .ci/run.

# Every binary is static and names no path of its builder. The tests are built alike, so that all share Go's cache.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath

PREFIX ?= /usr/local
DIST ?= dist
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64
VERSION ?= $(shell git describe --tags --always --dirty)

CACHE := $(CURDIR)/.cache

GOLANGCI_VERSION := v2.15.0
GOLANGCI_LINT ?= $(CACHE)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

RABBITMQ_VERSION := 4.2.5
# A conda environment with rabbitmq-server. It is created if it does not exist.
RABBITMQ ?= $(CACHE)/rabbitmq-$(RABBITMQ_VERSION)

ARTEMIS_VERSION := 2.40.0
# An unpacked distribution of Apache Artemis. It is fetched if it does not exist.
ARTEMIS ?= $(CACHE)/apache-artemis-$(ARTEMIS_VERSION)

# The second argument, unless ONLY leaves out the broker that the first names.
if-measured = $(if $(findstring $1,$(or $(ONLY),$1)),$2)

MVN := mvn --batch-mode --no-transfer-progress
INTEROP_TEST := go test -tags interop -count=1 -timeout 20m -v

FUZZ ?= Fuzz
FUZZ_TIME ?= 5m

VENV := $(CACHE)/venv
NODE_MODULES := interop/node_modules/.package-lock.json

CLIENT := $(CACHE)/bin/bench-client
CLIENT_SOURCES := $(wildcard interop/bench/client/*.c)
CLIENT_CFLAGS := -std=c11 -D_GNU_SOURCE -O2 -Wall -Wextra -Werror
# The class path of the JMS load client.
JMS_CLIENT := interop/jms/target/bench-classpath

LINTS := lint-go lint-java lint-c lint-python lint-js lint-ruby lint-perl lint-php lint-shell
INTEROPS := interop-jms interop-servicebus interop-servicebus-java interop-python interop-js interop-stomp interop-nats interop-console interop-docs
TRIALS := interop-faults interop-limits interop-mutants interop-reclaim interop-soak
SOAKS := soak-simulation soak-faults soak-mixed

.PHONY: build install dist test race fuzz soak $(SOAKS) lint $(LINTS) interop $(INTEROPS) interop-trials $(TRIALS) bench bench-scale bench-cluster bench-failover bench-jms bench-servicebus bench-admin

build:
	go build -o jetbus ./cmd/jetbus

# For one user: make install PREFIX=~/.local
install: build
	mkdir -p $(DESTDIR)$(PREFIX)/bin
	install jetbus $(DESTDIR)$(PREFIX)/bin/jetbus

# One archive: make dist PLATFORMS=linux-amd64
dist:
	cmd/jetbus/dist.sh "$(DIST)" "$(VERSION)" $(PLATFORMS)

test:
	go test ./...

race:
	CGO_ENABLED=1 go test -race ./...

# One target for a minute: make fuzz FUZZ=FuzzFrame FUZZ_TIME=1m
fuzz:
	grep -rHo --include='*_test.go' --exclude-dir='.?*' '^func $(FUZZ)\w*' . | sort | while IFS=': ' read -r file _ target; do \
		echo "$$target"; go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 50x $(FUZZ_FLAGS) "$$(dirname "$$file")" || exit; \
	done

soak: $(SOAKS)

# Other seeds: make soak-simulation SIMULATION_FLAGS='-seed 10000 -seeds 500'
soak-simulation:
	go test -count=1 -timeout 0 -v ./internal/simulation -seeds 10000 $(SIMULATION_FLAGS)
	go test -count=1 -timeout 0 ./durable -run TestChaos -chaos.seeds 1000

soak-faults:
	$(INTEROP_TEST) -timeout 0 ./interop/faults -run OneNode -faults 480 $(FAULT_FLAGS)
	$(INTEROP_TEST) -timeout 0 ./interop/faults -run ThreeNodes -faults 48 $(FAULT_FLAGS)

soak-mixed:
	$(INTEROP_TEST) -timeout 0 ./interop/soak -for 30m $(SOAK_FLAGS)

lint: $(LINTS)

lint-go: $(GOLANGCI_LINT)
	go vet -tags interop ./...
	$(GOLANGCI_LINT) run ./...

lint-java:
	$(MVN) --file interop/jms/pom.xml --quiet test-compile checkstyle:check
	$(MVN) --file interop/servicebus/java/pom.xml --quiet test-compile checkstyle:check

lint-c: $(CLIENT)
	cppcheck --quiet --error-exitcode=1 --std=c11 --enable=warning,style,performance,portability $(CLIENT_SOURCES)

lint-python: $(VENV)/installed
	$(VENV)/bin/ruff check interop
	$(VENV)/bin/ruff format --check interop
	cd interop/stomp/python && $(VENV)/bin/mypy inbox.py jms_peer.py

lint-js: $(NODE_MODULES)
	interop/node_modules/.bin/eslint --max-warnings 0 --config interop/eslint.config.js interop bridge/web/console/assets
	interop/node_modules/.bin/tsc --project bridge/web/console

lint-ruby:
	rubocop --cache false interop/stomp/ruby

lint-perl:
	perlcritic --profile interop/stomp/perl/.perlcriticrc interop/stomp/perl

lint-php:
	phpcs --standard=PSR12 interop/stomp/php

lint-shell:
	shellcheck .ci/run cmd/jetbus/dist.sh interop/docs/prelude.bash

interop: $(INTEROPS) interop-trials

# In one command, so that the others run while the faults wait for leases.
interop-trials: build
	$(INTEROP_TEST) $(TRIALS:interop-%=./interop/%)

# One class: make interop-jms JMS_FLAGS=-Dtest=PullTest
interop-jms: build $(VENV)/installed
	$(MVN) --file interop/jms/pom.xml test $(JMS_FLAGS)

interop-servicebus:
	$(INTEROP_TEST) ./interop/servicebus

# One class: make interop-servicebus-java JAVA_FLAGS=-Dtest=SessionTest
interop-servicebus-java: build
	$(MVN) --file interop/servicebus/java/pom.xml test $(JAVA_FLAGS)

# Some tests: make interop-python PYTHON_FLAGS='-k sessions'
interop-python: build $(VENV)/installed
	$(VENV)/bin/python -B -m pytest interop/servicebus/python $(PYTHON_FLAGS)

# One file: make interop-js JS_FLAGS=sessions.test.js
interop-js: build $(NODE_MODULES)
	node interop/servicebus/js/run.js $(JS_FLAGS)

# One language: make interop-stomp STOMP_FLAGS='-run Suites/ruby'
interop-stomp: $(VENV)/installed $(NODE_MODULES)
	$(INTEROP_TEST) ./interop/stomp $(STOMP_FLAGS)

interop-nats:
	$(MVN) --file interop/jms/pom.xml --quiet test-compile dependency:build-classpath -Dmdep.outputFile=target/classpath
	$(INTEROP_TEST) ./interop/nats

# It leaves screenshots in interop/console/screenshots.
interop-console: $(NODE_MODULES)
	$(INTEROP_TEST) ./interop/console

# One page: make interop-docs DOCS_FLAGS='-run Examples/security'
interop-docs:
	$(INTEROP_TEST) ./interop/docs $(DOCS_FLAGS)

# Other faults, on three NATS servers: make interop-faults FAULT_FLAGS='-run ThreeNodes -seed 7 -external'
interop-faults:
	$(INTEROP_TEST) ./interop/faults $(FAULT_FLAGS)

interop-reclaim:
	$(INTEROP_TEST) ./interop/reclaim

# On a quiet machine: make interop-limits LIMITS_FLAGS='-timed -capped'
interop-limits:
	$(INTEROP_TEST) ./interop/limits $(LIMITS_FLAGS)

interop-mutants:
	$(INTEROP_TEST) ./interop/mutants

interop-soak:
	$(INTEROP_TEST) ./interop/soak

# A short look at one broker: make bench ONLY=jetbus BENCH_FLAGS='-work jms,topic -rounds 1 -round 3s'
# With the chart for the docs: make bench BENCH_FLAGS='-chart docs/performance.svg'
bench: $(CLIENT) $(JMS_CLIENT) $(call if-measured,artemis,$(ARTEMIS)/bin/artemis) $(call if-measured,rabbitmq,$(RABBITMQ)/bin/rabbitmq-server)
	go run ./interop/bench -client $(CLIENT) -jms $(JMS_CLIENT) -artemis $(ARTEMIS) -rabbitmq $(RABBITMQ) -data $(CACHE) -only=$(ONLY) $(BENCH_FLAGS)

# A tenth of one trial: make bench-scale BENCH_FLAGS='-work backlog -short'
bench-scale: $(CLIENT)
	go run ./interop/bench/scale -client $(CLIENT) -data $(CACHE) $(BENCH_FLAGS)

# A short look: make bench-cluster BENCH_FLAGS='-rounds 1 -round 3s'
bench-cluster: $(CLIENT)
	go run ./interop/bench -client $(CLIENT) -data $(CACHE) -cluster $(BENCH_FLAGS)

# On three NATS servers: make bench-failover FAULT_FLAGS=-external
bench-failover:
	$(INTEROP_TEST) -timeout 40m ./interop/faults -run ThreeNodes -kinds kill,freeze,partition,sigterm -faults 28 -timed $(FAULT_FLAGS)

# A hundredth of the work: make bench-jms BENCH_FLAGS=-short
bench-jms:
	go test -run '^$$' -bench 'Temporary|Selective|FanOut' -benchtime 1x -timeout 30m $(BENCH_FLAGS) .

bench-servicebus:
	go test -run '^$$' -bench 'Express|Rules' -benchtime 1x -timeout 30m $(BENCH_FLAGS) .

bench-admin:
	go test -run '^$$' -bench AdminStall -benchtime 1x -timeout 30m $(BENCH_FLAGS) .

$(CLIENT): $(CLIENT_SOURCES) $(wildcard interop/bench/client/*.h)
	mkdir -p $(@D)
	$(CC) $(CLIENT_CFLAGS) -o $@ $(CLIENT_SOURCES) -lqpid-proton

$(JMS_CLIENT): interop/jms/pom.xml $(wildcard interop/jms/src/test/java/jetbus/interop/bench/*.java)
	$(MVN) --file interop/jms/pom.xml --quiet test-compile dependency:build-classpath -Dmdep.outputFile=$(abspath $@)
	touch $@

$(VENV)/installed: interop/requirements.txt
	python3 -m venv --clear $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	touch $@

$(NODE_MODULES): interop/package.json interop/package-lock.json
	cd interop && npm ci --ignore-scripts

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(RABBITMQ)/bin/rabbitmq-server:
	micromamba create --yes --quiet --prefix $(RABBITMQ) --channel conda-forge rabbitmq-server=$(RABBITMQ_VERSION)

$(ARTEMIS)/bin/artemis:
	$(MVN) --file interop/jms/pom.xml --quiet dependency:copy -DoutputDirectory=$(ARTEMIS) \
		-Dartifact=org.apache.activemq:apache-artemis:$(ARTEMIS_VERSION):tar.gz:bin
	tar --extract --strip-components 1 --directory $(ARTEMIS) --file $(ARTEMIS)/apache-artemis-$(ARTEMIS_VERSION)-bin.tar.gz
	rm $(ARTEMIS)/apache-artemis-$(ARTEMIS_VERSION)-bin.tar.gz
