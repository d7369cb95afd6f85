# Fuzzing, coverage, fault injection, and the generated part of the troubleshooting guide.

.PHONY: fuzz fuzzer coverage robust-fixtures troubleshooting

# make fuzz [FUZZ='toml capture --seconds 60 --jobs 2']; tests/fuzz/run.py --help lists the targets.
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS ?= -O1 -gline-tables-only
# pointer-overflow objects to NULL + 0, which is how loops find the end of an empty array.
FUZZ_SANITIZERS := -fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow -fno-sanitize=pointer-overflow

fuzzer:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_CFLAGS) $(FUZZ_SANITIZERS)' $(FUZZ_BUILD)/fuzzer

fuzz: fuzzer
	BUILD=$(BUILD) $(PYTHON) -B tests/fuzz/run.py $(FUZZ_BUILD)/fuzzer $(FUZZ)

FUZZED_COLLECTOR := $(call objects,tests/fuzz/collector.c collect/supervisor/hccn_text.c)
$(FUZZED_COLLECTOR): PROJECT_CFLAGS += -fPIC -fvisibility=hidden

$(BUILD)/libfuzzed_collector.so: $(FUZZED_COLLECTOR) $(COLLECT_COMMON)
	$(LINK) -shared $^ $(COLLECT_LIBS) -Wl,-soname,$(@F) -o $@

$(BUILD)/fuzzer: $(call objects,tests/fuzz/main.c tests/fuzz/runners.c) $(ANALYSE_ARCHIVE) \
		$(BUILD)/libfuzzed_collector.so
	$(LINK) -fsanitize=fuzzer $^ $(ANALYSE_LIBS) -Wl,-rpath,'$$ORIGIN' -o $@

robust-fixtures: $(BUILD)/bin/npuanalyse $(BUILD)/tests/fault_shim.so

$(BUILD)/tests/fault_shim.so: tests/robust/fault_shim.c
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -shared $< -o $@

# Needs gcc 9 or later, for gcov's JSON.
COVERAGE_BUILD := $(BUILD)/coverage
coverage:
	find $(BUILD) -name '*.gcda' -delete 2>/dev/null || true
	$(MAKE) BUILD=$(COVERAGE_BUILD) CFLAGS='-O0 --coverage -fprofile-update=atomic' test
	$(PYTHON) -B tests/tools/conform $(COVERAGE_BUILD)/bin/npuanalyse --waivers testdata/waivers.json
	$(PYTHON) -B tests/robust/coverage.py $(COVERAGE_BUILD)

troubleshooting:
	$(PYTHON) -B tests/robust/troubleshooting.py
