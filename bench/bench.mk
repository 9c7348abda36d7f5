# The benchmarks, for the Makefile. docs/performance.md describes them.
.PHONY: bench bench-serving bench-sink bench-tpch bench-growth bench-subscribers bench-bounded
.PHONY: bench-backfill bench-instrumentation bench-nexmark bench-latency bench-engine bench-scale
.PHONY: bench-formats

bench:
	scripts/install-deps test
	@$(MAKE) all $(BUILD)/bench/shop
	$(PYTHON) bench/ingest.py

bench-serving bench-sink: bench-%:
	scripts/install-deps test
	@$(MAKE) all $(BUILD)/bench/shop
	$(PYTHON) bench/$*.py

bench-tpch bench-growth bench-subscribers bench-bounded bench-backfill: bench-%:
	scripts/install-deps test
	@$(MAKE) all
	$(PYTHON) bench/$*.py

bench-instrumentation:
	scripts/install-deps test valgrind
	@$(MAKE) all
	@$(MAKE) all BUILD=$(BUILD)/bare CFLAGS="$(CFLAGS) -DNO_INSTRUMENTATION"
	$(PYTHON) bench/instrumentation.py $(BUILD)/bare/freshet

bench-nexmark:
	scripts/install-deps test bench
	@$(MAKE) all $(BUILD)/bench/shop $(BUILD)/bench/nexmark-produce
	$(PYTHON) bench/nexmark.py $(OPTIONS)

bench-latency:
	scripts/install-deps test peers
	@$(MAKE) all $(BUILD)/bench/latency-load
	$(PYTHON) bench/latency.py $(OPTIONS)

# The crates hold C too, and another compiler or other flags would have them all built again.
bench-engine: export CARGO_TARGET_DIR := $(dir $(VENV))cargo
bench-engine:
	scripts/install-deps test
	@$(MAKE) $(BUILD)/bench/engine-alone
	cd bench/engine/peers && env -u CC -u CFLAGS -u LDFLAGS cargo build --release --locked
	$(PYTHON) bench/engine.py $(OPTIONS)

bench-scale:
	scripts/install-deps test
	@$(MAKE) all $(BUILD)/bench/payments
	$(PYTHON) bench/scale.py $(OPTIONS)

bench-formats:
	scripts/install-deps build
	@$(MAKE) $(BUILD)/bench/decode
	$(BUILD)/bench/decode

$(BUILD)/bench/shop: $(call objects,bench/ingest/*.c)
$(BUILD)/bench/nexmark-produce: $(call objects,bench/nexmark/*.c bench/ingest/shop.c)
$(BUILD)/bench/latency-load: $(call objects,bench/latency/*.c bench/ingest/shop.c)
$(BUILD)/bench/payments: $(call objects,bench/scale/payments.c bench/ingest/shop.c)
$(BUILD)/bench/engine-alone: $(call objects,bench/engine/*.c src/cli/files.c) $(BUILD)/libfreshet.a
$(BUILD)/bench/decode: $(call objects,bench/formats/*.c) $(BUILD)/libfreshet.a

$(addprefix $(BUILD)/bench/,shop nexmark-produce latency-load payments engine-alone decode):
	@$(LINK)
