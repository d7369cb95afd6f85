# `make test`: the quick suites, which need nothing outside the repository.

.PHONY: test test-unit test-e2e
test: test-unit test-e2e

$(BUILD)/tests/unit: $(call objects,$(wildcard tests/unit/*.c)) $(ANALYSE_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(ANALYSE_LIBS) -lcunit -o $@

test-unit: $(BUILD)/tests/unit
	$<

$(BUILD)/tests/fake_disk.so: tests/fakes/disk.c
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -shared $< -o $@

test-e2e: all $(BUILD)/tests/fake_disk.so
	BUILD=$(BUILD) $(PYTHON) -B tests/e2e/run.py
