# npuanalyse, and the archive of everything but its main that the unit tests link too.

ANALYSE_SOURCES := $(filter-out analyse/cli/main.c,$(sort $(shell find analyse export schemas -name '*.c')))
ANALYSE_ARCHIVE := $(BUILD)/obj/libanalyse.a
# A shared SQLite calls itself through the PLT, which slows an export by a tenth. So its archive is taken if that links.
SQLITE_ARCHIVE := -l:libsqlite3.a -lm -ldl
SQLITE_LIBS ?= $(shell mkdir -p $(@D); \
	echo 'int sqlite3_close(void *); int main(void) { return sqlite3_close(0); }' | \
	$(CC) -pthread $(LDFLAGS) -x c - $(SQLITE_ARCHIVE) -o $@.probe 2>/dev/null && echo $(SQLITE_ARCHIVE) || echo -lsqlite3; \
	rm -f $@.probe)
ANALYSE_LIBS ?= $(SQLITE_LIBS) -larchive -ljansson -lxml2 -lcsv -lz -lm

$(ANALYSE_ARCHIVE): $(call objects,$(ANALYSE_SOURCES))
	rm -f $@
	$(AR) qcs $@ $^

all: $(BUILD)/bin/npuanalyse
$(BUILD)/bin/npuanalyse: $(call objects,analyse/cli/main.c) $(ANALYSE_ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) $^ $(ANALYSE_LIBS) -o $@
