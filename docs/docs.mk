# `make docs` rewrites the generated parts of the manual. They are committed, so a cross build can install them.

.PHONY: docs check-docs
docs check-docs: $(BUILD)/docs/outputs $(BUILD)/bin/npuanalyse $(BUILD)/bin/npucollect
	sh docs/generate/refresh $(BUILD) $(if $(filter docs,$@),write,check)

$(BUILD)/docs/outputs: $(call objects,$(wildcard docs/generate/*.c)) $(ANALYSE_ARCHIVE)
	mkdir -p $(@D)
	$(LINK) $^ $(ANALYSE_LIBS) -o $@
