# npuanalyse with a check of the columns' sort flags after each pass, for tests/e2e/test_column_order.py.

test-e2e: $(BUILD)/tests/order_check
$(BUILD)/tests/order_check: $(call objects,tests/e2e/order_check.c analyse/cli/main.c) $(ANALYSE_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -Wl,--wrap=table_trim $^ $(ANALYSE_LIBS) -o $@
