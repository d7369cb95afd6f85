# The collector's tests, over fakes of CANN, DCMI and hccn_tool. The PyTorch suite runs from .ci/collect.

COLLECT_TESTS := $(BUILD)/tests/collect
FAKE_CANN := $(COLLECT_TESTS)/cann/lib64
COLLECT_FIXTURES := $(addprefix $(FAKE_CANN)/,libprofapi.so libascendcl.so libmspti.so) \
	$(addprefix $(COLLECT_TESTS)/,old/libprofapi.so driver/libdcmi.so hccn_tool job) $(BUILD)/tests/fake_disk.so
COMPILE_FIXTURE = mkdir -p $(@D) && $(COMPILE) $(LDFLAGS)
LINK_NPUCOLLECT = -L$(BUILD)/lib -lnpucollect -Wl,-rpath,'$$ORIGIN/../../lib'

.PHONY: collect-fixtures test test-collect bench bench-collect
test: test-collect
bench: bench-collect
collect-fixtures: npucollect $(COLLECT_FIXTURES)

test-collect: all collect-fixtures $(COLLECT_TESTS)/unit
	$(COLLECT_TESTS)/unit
	BUILD=$(BUILD) $(PYTHON) tests/collect/run.py

bench-collect: collect-fixtures $(COLLECT_TESTS)/bench_spans
	BUILD=$(BUILD) $(PYTHON) tests/collect/bench.py

$(FAKE_CANN)/libprofapi.so $(FAKE_CANN)/libmspti.so: $(FAKE_CANN)/lib%.so: tests/fakes/%.c
	$(COMPILE_FIXTURE) -fPIC -shared -Wl,-soname,$(@F) $< -o $@

$(COLLECT_TESTS)/old/libprofapi.so: tests/fakes/profapi.c
	$(COMPILE_FIXTURE) -fPIC -shared -Wl,-soname,$(@F) -DOLD_CANN $< -o $@

$(FAKE_CANN)/libascendcl.so: tests/fakes/ascendcl.c $(FAKE_CANN)/libprofapi.so
	$(COMPILE_FIXTURE) -fPIC -shared $< -L$(FAKE_CANN) -lprofapi -Wl,-rpath,'$$ORIGIN' -o $@

$(COLLECT_TESTS)/driver/libdcmi.so: tests/fakes/dcmi.c
	$(COMPILE_FIXTURE) -fPIC -shared $< -o $@

$(COLLECT_TESTS)/hccn_tool: tests/fakes/hccn_tool.c
	$(COMPILE_FIXTURE) $< -o $@

$(COLLECT_TESTS)/job: tests/collect/job.c $(BUILD)/lib/libnpucollect.so
	$(COMPILE_FIXTURE) -fno-omit-frame-pointer $< $(LINK_NPUCOLLECT) -ldl -o $@

$(COLLECT_TESTS)/bench_spans: tests/collect/bench_spans.c $(BUILD)/lib/libnpucollect.so
	$(COMPILE_FIXTURE) $< $(LINK_NPUCOLLECT) -o $@

$(COLLECT_TESTS)/unit: $(call objects,tests/collect/unit.c collect/supervisor/imc_pmu.c collect/supervisor/hccn_text.c) \
		$(COLLECT_COMMON)
	@mkdir -p $(@D)
	$(LINK) $^ $(COLLECT_LIBS) -lcunit -o $@
