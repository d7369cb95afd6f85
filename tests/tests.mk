# `make test`: the quick suites, which need nothing outside the repository.

.PHONY: test test-unit
test: test-unit

$(BUILD)/tests/unit: $(call objects,$(wildcard tests/unit/*.c)) $(ANALYSE_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(ANALYSE_LIBS) -lcunit -o $@

test-unit: $(BUILD)/tests/unit
	$<
