# npuanalyse that also stores the model's tables as text, for tests/e2e/test_database_model.py.

test-e2e: $(BUILD)/tests/table_dump
$(BUILD)/tests/table_dump: $(BUILD)/tests/dumping_analysis.o $(call objects,tests/e2e/table_dump.c analyse/cli/main.c) \
		$(ANALYSE_ARCHIVE)
	$(LINK) $^ $(ANALYSE_LIBS) -o $@

# The archive stands for the headers that this file includes.
$(BUILD)/tests/dumping_analysis.o: analyse/engine/analyse_capture.c $(ANALYSE_ARCHIVE)
	@mkdir -p $(@D)
	$(COMPILE) -Dplan_run=run_plan_and_dump -c $< -o $@
