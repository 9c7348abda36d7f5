# SANITIZE=1, THREADS=1 or STRICT=1 makes any target use a build of that kind, in a folder of its own.
ifdef SANITIZE
BUILD ?= build-sanitize
CFLAGS ?= -O1 -g1
override CFLAGS += -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else ifdef THREADS
BUILD ?= build-threads
CFLAGS ?= -O1 -g1
override CFLAGS += -fsanitize=thread
SANITIZER_OBJECTS = $(BUILD)/tests/threads/c11_threads.o
export TSAN_OPTIONS := suppressions=$(CURDIR)/tests/threads/suppressions $(TSAN_OPTIONS)
else ifdef STRICT
BUILD ?= build-strict
CFLAGS ?= -O2 -g1
override CFLAGS += -Werror
endif
BUILD ?= build
CFLAGS ?= -O2 -g

CORES := $(shell nproc)
MAKEFLAGS += --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(CORES))
VENV := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/freshet/venv
PYTHON = FRESHET_BIN=$(BUILD)/freshet PYTHONPATH=tests/integration $(VENV)/bin/python

LIBRARIES := lmdb sqlite3 rdkafka libpq libssl libcrypto libidn jansson libpcre2-8 libutf8proc gmp liblz4 \
             zlib snappy libzstd libcurl libmicrohttpd avro-c
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
            -Wno-unused-parameter -Wno-missing-field-initializers -Wno-format-truncation
COMPILE_FLAGS = -std=gnu11 -D_GNU_SOURCE -pthread -Isrc -I$(BUILD)/gen $(WARNINGS) \
                $(shell pkg-config --cflags $(LIBRARIES))
LINK_FLAGS = -pthread $(shell pkg-config --libs $(LIBRARIES)) -lm
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LINK_FLAGS)
objects = $(patsubst %.c,$(BUILD)/%.o,$(wildcard $1))

SOURCES := $(wildcard src/*/*.c src/*/*/*.c)
GRAMMAR := $(BUILD)/gen/parser/grammar.c
CLI_OBJECTS := $(call objects,$(filter src/cli/%,$(SOURCES)))
LIB_OBJECTS := $(call objects,$(filter-out src/cli/%,$(SOURCES))) $(GRAMMAR:.c=.o)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
C_FILES = $(shell find $(wildcard src tests bench) -name '*.[ch]')
JAVA_FILES = $(shell find sql-examples tests bench -name '*.java')
GO_MODULES = $(dir $(shell find sql-examples tests -name go.mod))
BIOME := scripts/with-drivers biome

.PHONY: all clean
.SECONDARY:

all: $(BUILD)/freshet

$(BUILD)/freshet: $(CLI_OBJECTS) $(SANITIZER_OBJECTS) $(BUILD)/libfreshet.a
	$(LINK)

$(BUILD)/libfreshet.a: $(LIB_OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c | $(GRAMMAR)
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(CC) $(COMPILE_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Without -c, a keyword whose action was compressed into a default would fall back to a name.
$(GRAMMAR): $(patsubst %,src/parser/grammar/%.y,tokens expression query statement definition access naming sink)
	@mkdir -p $(@D)
	@cat $^ > $(@:.c=.y)
	lemon -c -q $(@:.c=.y) || { rm -f $@; exit 1; }

# Lemon also writes the token numbers. Without a rule, make would read their file's age too early.
$(GRAMMAR:.c=.h): $(GRAMMAR) ;

$(BUILD)/gen/%.o: $(BUILD)/gen/%.c
	$(CC) $(COMPILE_FLAGS) $(CFLAGS) -Wno-missing-prototypes -Wno-unused-variable -MMD -MP -c -o $@ $<

$(BUILD)/tests/unit/%_test: $(BUILD)/tests/unit/%_test.o $(BUILD)/tests/unit/main.o $(BUILD)/libfreshet.a
	@$(LINK) $(shell pkg-config --libs check)

# The folders stand for files that have been removed.
CONSOLE_FILES := $(wildcard console/*.html console/*.svg console/*.js console/*/*)
CONSOLE_ROUTE := $(BUILD)/src/web/route_console
$(CONSOLE_ROUTE).o: $(CONSOLE_FILES) $(sort $(dir $(CONSOLE_FILES)))
$(CONSOLE_ROUTE).o $(CONSOLE_ROUTE).tidy: private COMPILE_FLAGS += -DCONSOLE_FILES='"$(CONSOLE_FILES:console/%=%)"'
# Link-time optimisation, which some distributions turn on, loses the symbols of embedded files.
$(CONSOLE_ROUTE).o $(BUILD)/src/cli/demo.o: private override CFLAGS += -fno-lto

$(BUILD)/src/cli/demo.o: sql-examples/shop/sources.sql sql-examples/shop/views.sql

include packaging/install.mk

.PHONY: demo

demo:
	@scripts/install-deps build
	@$(MAKE) all
	@exec $(BUILD)/freshet demo

.PHONY: test test-slow test-bi unit sql integration sanitize fuzz corpus

# Sub-makes, because pkg-config must find what has just been installed, and to keep the order.
test:
	scripts/install-deps test
	@$(MAKE) all $(UNIT_TESTS) $(SIMULATE)
	@$(MAKE) --output-sync unit simulate-quick
	@$(MAKE) sql
	@$(MAKE) integration

unit: $(UNIT_TESTS:=.run)

%_test.run: %_test
	@$<

sql: $(BUILD)/freshet
	$< test tests/sql sql-examples

integration: $(BUILD)/freshet
	FRESHET_BIN=$< $(VENV)/bin/pytest -q -n $(CORES) --maxprocesses 4 --timeout 300 tests/integration

test-slow:
	scripts/install-deps test debezium librdkafka
	@$(MAKE) all
	FRESHET_BIN=$(BUILD)/freshet $(VENV)/bin/pytest -q tests/slow $(if $(K),-k '$(K)')

test-bi:
	scripts/install-deps test bi
	@$(MAKE) all
	FRESHET_BIN=$(BUILD)/freshet $(VENV)/bin/pytest -q tests/bi

sanitize:
	@$(MAKE) test SANITIZE=1

.PHONY: test-threads threaded soak

THREADED_UNIT_TESTS := spine text
THREADED_TESTS := stress workers transactions subscribe replace kafka_crashes kafka_sink webhooks \
                  postgres_source generators table_sinks webhook_sink protocol http http_sql backup \
                  metrics statistics system_relations latency traces

test-threads:
	scripts/install-deps test
	@$(MAKE) threaded THREADS=1

threaded: $(BUILD)/freshet $(THREADED_UNIT_TESTS:%=$(BUILD)/tests/unit/%_test.run)
	$(PYTHON) -m pytest -q --timeout 900 $(THREADED_TESTS:%=tests/integration/test_%.py)

MINUTES ?= 60

soak:
	scripts/install-deps test
	@$(MAKE) all
	SOAK_MINUTES=$(MINUTES) $(PYTHON) -m pytest -q -s tests/soak

.PHONY: simulate simulate-quick simulate-planted

SIMULATION_SOURCES := $(wildcard tests/simulation/*.c)
SIMULATE := $(BUILD)/tests/simulation/simulate
SEED ?= 1
SEEDS ?= 600
SWEEPS ?= 5

$(SIMULATE): $(call objects,$(SIMULATION_SOURCES)) $(BUILD)/libfreshet.a
	@$(LINK) $$(sed -n 's/^WRAP(\(.*\));/-Wl,--wrap=\1/p' $(SIMULATION_SOURCES))

simulate-quick: $(SIMULATE)
	$< scripted 1 2
	$< repeat 1 1
	$< random 2 8
	$< random 59 1

simulate: $(SIMULATE)
	$< sweep $(SEED) $(SWEEPS)
	$< random $(SEED) $(SEEDS)

simulate-planted: $(SIMULATE)
	$< planted $(SEED) $(SEEDS)

QUERIES ?= 100000

fuzz:
	scripts/install-deps test
	@$(MAKE) all
	$(PYTHON) -m random_queries --queries $(QUERIES) --seed $(SEED)

.PHONY: fuzz-inputs

FUZZERS := $(patsubst %.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SECONDS ?= 45
# Unlike GCC, Clang does not define the macro that makes arenas visible to the sanitizer.
FUZZ_FLAGS := -O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
              -D__SANITIZE_ADDRESS__ -Wno-unknown-warning-option

fuzz-inputs:
	scripts/install-deps fuzz
	@$(MAKE) --output-sync $(FUZZERS:%=build-fuzz/%.run) BUILD=build-fuzz CC=clang CFLAGS="$(FUZZ_FLAGS)"

$(BUILD)/tests/fuzz/%_fuzz: $(BUILD)/tests/fuzz/%_fuzz.o $(BUILD)/tests/fuzz/fuzz.o $(BUILD)/src/cli/files.o \
                            $(BUILD)/libfreshet.a
	@$(LINK) -fsanitize=fuzzer

%_fuzz.run: %_fuzz
	@mkdir -p $<.corpus
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 -print_funcs=0 \
	    -print_final_stats=1 -artifact_prefix=$<. $<.corpus

CORPUS ?= ../shared/corpus

corpus:
	scripts/install-deps test
	@$(MAKE) all
	CORPUS=$(CORPUS) $(PYTHON) -m pytest -q --timeout 300 tests/corpus_files
	$(PYTHON) tests/corpus.py $(CORPUS)

include bench/bench.mk

.PHONY: lint lint-text lint-clients lint-console lint-c format

lint:
	scripts/install-deps lint
	@$(MAKE) --keep-going --output-sync lint-text lint-clients lint-console lint-c STRICT=1

lint-text:
	@clang-format --dry-run --Werror $(C_FILES) $(JAVA_FILES)
	$(VENV)/bin/ruff check -q
	$(VENV)/bin/ruff format -q --diff
	shellcheck -x -P SCRIPTDIR $$(grep -rlE '^#!/bin/(ba)?sh' scripts .ci packaging sql-examples)

# The Java in tests/slow and bench needs jars that only their own targets fetch.
lint-clients:
	scripts/with-drivers javac -Xlint:all,-path -Werror -d $(BUILD)/java $(filter-out tests/slow/% bench/%,$(JAVA_FILES))
	$(BIOME) check --error-on-warnings
	@! gofmt -d $(GO_MODULES) | grep ''
	for module in $(GO_MODULES); do (cd $$module && $(CURDIR)/scripts/with-drivers go vet) || exit; done

UPLOT := $(dir $(VENV))node/node_modules/uplot

# Biome has checked it with the clients. The chart library must be just as it was published.
lint-console:
	scripts/with-drivers tsc --noEmit --checkJs --strict --target esnext --allowUmdGlobalAccess \
	    $(UPLOT)/dist/uPlot.d.ts console/main.js
	cmp $(UPLOT)/dist/uPlot.iife.min.js console/vendor/uPlot.iife.min.js
	cmp $(UPLOT)/LICENSE console/vendor/uPlot.LICENSE

lint-c: $(patsubst %.c,$(BUILD)/%.tidy,$(SOURCES) $(wildcard bench/*/*.c tests/unit/*.c tests/fuzz/*.c tests/simulation/*.c tests/threads/*.c))

# The object stands for the headers that the file includes.
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	@clang-tidy --quiet $< -- $(COMPILE_FLAGS) -fno-caret-diagnostics
	@touch $@

format:
	@clang-format -i $(C_FILES) $(JAVA_FILES)
	$(VENV)/bin/ruff format -q
	$(BIOME) format --write
	gofmt -w $(GO_MODULES)

clean:
	rm -rf $(BUILD) build-strict build-sanitize build-threads build-fuzz

-include $(wildcard $(BUILD)/*/*/*.d $(BUILD)/*/*/*/*.d)
