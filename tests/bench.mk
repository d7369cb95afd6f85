# `make bench`: speed is measured here, and never by a test. PEER, CAPTURE and REPEATS go to tests/bench/bench.py.

.PHONY: bench bench-analyse bench-large
# Benchmarks that run side by side measure each other.
ifneq ($(filter bench,$(MAKECMDGOALS)),)
bench-collect: | bench-analyse
endif
bench: bench-analyse

BENCH_TOOLS = $(BUILD)/tests/scan_trace $(BUILD)/tests/repeat_collectives
$(BENCH_TOOLS): $(BUILD)/tests/%: $(call objects,tests/bench/%.c) $(ANALYSE_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(ANALYSE_LIBS) -o $@

test-e2e: $(BUILD)/tests/repeat_collectives

bench-analyse: all $(BENCH_TOOLS)
	BUILD=$(BUILD) $(PYTHON) -B tests/bench/bench.py

# Needs about 25 GB of disk.
bench-large: all $(BENCH_TOOLS)
	BUILD=$(BUILD) $(PYTHON) -B tests/bench/bench.py large merge
