# `make bench`: speed is measured here, and never by a test. PEER and REPEATS go to tests/bench/bench.py.

.PHONY: bench bench-analyse bench-large
# Benchmarks that run side by side measure each other.
ifneq ($(filter bench,$(MAKECMDGOALS)),)
bench-collect: | bench-analyse
endif
bench: bench-analyse

$(BUILD)/tests/scan_trace: $(call objects,tests/bench/scan_trace.c) $(ANALYSE_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(ANALYSE_LIBS) -o $@

bench-analyse: all $(BUILD)/tests/scan_trace
	BUILD=$(BUILD) $(PYTHON) -B tests/bench/bench.py

# Needs about 25 GB of disk.
bench-large: all
	BUILD=$(BUILD) $(PYTHON) -B tests/bench/bench.py large
