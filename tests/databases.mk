# What .ci/databases runs: the unit tests of the writer alone, and npuanalyse with SQLite as the judge of its databases.

$(BUILD)/tests/unit_databases: $(call objects,tests/unit/main.c tests/unit/test_databases.c tests/unit/sqlite_judge.c) \
		$(ANALYSE_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(ANALYSE_LIBS) -lcunit -o $@

$(BUILD)/tests/judged_analysis: $(BUILD)/tests/judging_analysis.o \
		$(call objects,tests/e2e/judged_analysis.c tests/unit/sqlite_judge.c analyse/cli/main.c) $(ANALYSE_ARCHIVE)
	$(LINK) $^ $(ANALYSE_LIBS) -o $@

# The archive stands for the headers that this file includes.
$(BUILD)/tests/judging_analysis.o: analyse/engine/analyse_capture.c $(ANALYSE_ARCHIVE)
	@mkdir -p $(@D)
	$(COMPILE) -Dplan_run=run_plan_and_judge -c $< -o $@
