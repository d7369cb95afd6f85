# npuanalyse with a check of the columns' sort flags after each pass, for tests/e2e/test_column_order.py.

test-e2e: $(BUILD)/tests/order_check
$(BUILD)/tests/order_check: $(BUILD)/tests/checking_plan.o $(call objects,tests/e2e/order_check.c analyse/cli/main.c) \
		$(ANALYSE_ARCHIVE)
	$(LINK) $^ $(ANALYSE_LIBS) -o $@

$(BUILD)/tests/checking_plan.o: analyse/engine/plan.c
	@mkdir -p $(@D)
	$(COMPILE) -Dtable_trim=check_order_and_trim -c $< -o $@
