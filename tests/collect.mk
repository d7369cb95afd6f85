# The collector's tests, over fakes of CANN, DCMI and hccn_tool. The PyTorch suite runs from .ci/collect.

COLLECT_TESTS := $(BUILD)/tests/collect
FAKE_CANN_FILES := $(addprefix lib64/lib,profapi.so runtime_v100.so ascendcl.so mspti.so) share/info/runtime/version.info
COLLECT_FIXTURES := $(foreach release,8.5 9.0,$(addprefix $(COLLECT_TESTS)/cann-$(release)/,$(FAKE_CANN_FILES))) \
	$(addprefix $(COLLECT_TESTS)/,driver/libdcmi.so hccn_tool job) $(BUILD)/tests/fake_disk.so
COMPILE_FIXTURE = mkdir -p $(@D) && $(COMPILE) $(LDFLAGS)
COMPILE_FAKE_CANN = $(COMPILE_FIXTURE) -fPIC -shared -Wl,-soname,$(@F) -DFAKE_CANN=$(subst .,,$*) $< -o $@
LINK_PROFAPI = -L$(@D) -lprofapi -Wl,-rpath,'$$ORIGIN'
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

$(COLLECT_TESTS)/cann-%/lib64/libprofapi.so: tests/fakes/profapi.c
	$(COMPILE_FAKE_CANN)

$(COLLECT_TESTS)/cann-%/lib64/libruntime_v100.so: tests/fakes/runtime.c $(COLLECT_TESTS)/cann-%/lib64/libprofapi.so
	$(COMPILE_FAKE_CANN) $(LINK_PROFAPI)

$(COLLECT_TESTS)/cann-%/lib64/libmspti.so: tests/fakes/mspti.c $(COLLECT_TESTS)/cann-%/lib64/libprofapi.so
	$(COMPILE_FAKE_CANN) $(LINK_PROFAPI) -ldl

$(COLLECT_TESTS)/cann-%/lib64/libascendcl.so: tests/fakes/ascendcl.c
	$(COMPILE_FAKE_CANN) -ldl

$(COLLECT_TESTS)/cann-%/share/info/runtime/version.info:
	mkdir -p $(@D) && echo Version=$*.0 > $@

$(COLLECT_TESTS)/driver/libdcmi.so: tests/fakes/dcmi.c
	$(COMPILE_FIXTURE) -fPIC -shared $< -o $@

$(COLLECT_TESTS)/hccn_tool: tests/fakes/hccn_tool.c
	$(COMPILE_FIXTURE) $< -o $@

$(COLLECT_TESTS)/job: tests/collect/job.c $(BUILD)/lib/libnpucollect.so
	$(COMPILE_FIXTURE) -fno-omit-frame-pointer $< $(LINK_NPUCOLLECT) -ldl -o $@

$(COLLECT_TESTS)/bench_spans: tests/collect/bench_spans.c $(BUILD)/lib/libnpucollect.so
	$(COMPILE_FIXTURE) $< $(LINK_NPUCOLLECT) -o $@

$(COLLECT_TESTS)/unit: $(call objects,tests/collect/unit.c collect/supervisor/imc_pmu.c collect/supervisor/hccn_text.c) \
		$(call objects,collect/library/last_signal.c) $(COLLECT_COMMON)
	@mkdir -p $(@D)
	$(LINK) $^ $(COLLECT_LIBS) -lcunit -o $@
