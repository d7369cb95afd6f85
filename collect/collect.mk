# npucollect, libnpucollect and the Python glue. $(BUILD) has the layout of an installation, which is how npucollect
# finds the other two.

COLLECT_SONAME := libnpucollect.so.0
COLLECT_LIBS := -ljansson -ldl
COLLECT_COMMON := $(call objects,$(wildcard collect/common/*.c))
COLLECT_LIBRARY := $(call objects,$(wildcard collect/library/*.c))
COLLECT_SUPERVISOR := $(call objects,$(wildcard collect/supervisor/*.c))
COLLECT_PYTHON := $(patsubst collect/python/%,$(BUILD)/share/npuprof/python/%,\
	$(wildcard collect/python/*/*.py collect/python/*/py.typed))
COLLECT_PRODUCT := $(BUILD)/bin/npucollect $(BUILD)/lib/libnpucollect.so $(BUILD)/include/npucollect.h $(COLLECT_PYTHON)

.PHONY: npucollect
all: npucollect
npucollect: $(COLLECT_PRODUCT)

$(COLLECT_COMMON) $(COLLECT_LIBRARY): PROJECT_CFLAGS += -fPIC -fvisibility=hidden

$(BUILD)/bin/npucollect: $(COLLECT_SUPERVISOR) $(COLLECT_COMMON)
	@mkdir -p $(@D)
	$(LINK) $^ $(COLLECT_LIBS) -o $@

# nodelete: the library's thread and the callbacks that it gave to CANN outlive a dlclose.
$(BUILD)/lib/$(COLLECT_SONAME): $(COLLECT_LIBRARY) $(COLLECT_COMMON)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-soname,$(COLLECT_SONAME) -Wl,-z,nodelete -Wl,--exclude-libs,ALL $^ $(COLLECT_LIBS) -o $@

$(BUILD)/lib/libnpucollect.so: $(BUILD)/lib/$(COLLECT_SONAME)
	ln -sf $(COLLECT_SONAME) $@

$(BUILD)/include/npucollect.h: collect/npucollect.h
	@mkdir -p $(@D)
	cp $< $@

$(BUILD)/share/npuprof/python/%: collect/python/%
	@mkdir -p $(@D)
	cp $< $@
