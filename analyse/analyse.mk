# npuanalyse, and the archive of everything but its main that the unit tests link too.

ANALYSE_SOURCES := $(filter-out analyse/cli/main.c,$(wildcard analyse/*/*.c export/*.c schemas/*.c schemas/*/*.c))
ANALYSE_ARCHIVE := $(BUILD)/obj/libanalyse.a
ANALYSE_LIBS ?= -lsqlite3 -ljansson -lxml2 -lcsv -lz -lm

$(ANALYSE_ARCHIVE): $(call objects,$(ANALYSE_SOURCES))
	rm -f $@
	$(AR) rcs $@ $^

all: $(BUILD)/bin/npuanalyse
$(BUILD)/bin/npuanalyse: $(call objects,analyse/cli/main.c) $(ANALYSE_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(ANALYSE_LIBS) -o $@
