# Installation and packages. An installation can be moved: each part finds the others from its own path.

PREFIX ?= /usr/local
# lib or lib64, where npucollect and the Python package look.
LIB ?= lib
# Not every shell expands the ~ of PREFIX=~/x.
DESTINATION = $(DESTDIR)$(if $(filter ~ ~/%,$(firstword $(PREFIX))),$(HOME)$(subst ^~,,^$(PREFIX)),$(PREFIX))
DIST := $(BUILD)/dist
ANALYSER := $(BUILD)/bin/npuanalyse

# Each installed file, as its path below the prefix, a colon and its source.
from_build = $(foreach file,$(1),$(patsubst lib/%,$(LIB)/%,$(file:$(BUILD)/%=%)):$(file))
into = $(foreach file,$(2),$(1)/$(notdir $(file)):$(file))
PROGRAMS := bin/npuanalyse:$(ANALYSER) $(call from_build,$(BUILD)/bin/npucollect $(BUILD)/lib/$(COLLECT_SONAME)) \
	$(call into,share/npuprof,$(wildcard .packaging/*.sbatch))
DATA := $(call from_build,$(BUILD)/include/npucollect.h $(BUILD)/lib/pkgconfig/npucollect.pc $(COLLECT_PYTHON)) \
	$(call into,share/man/man1,$(wildcard docs/man/*.1)) \
	$(call into,share/doc/npuprof,$(wildcard README.md)) \
	$(call into,share/doc/npuprof/docs,$(wildcard docs/*.md docs/*.png docs/*.svg)) \
	$(foreach name,npuanalyse npucollect,share/bash-completion/completions/$(name):.packaging/completion.bash)
# Deepest first.
OWN_FOLDERS := $(addprefix share/npuprof/,python/hook python/npucollect python) share/npuprof \
	share/doc/npuprof/docs share/doc/npuprof

install_each = for entry in $(2); do install -D -m $(1) "$${entry\#*:}" "$(DESTINATION)/$${entry%%:*}" || exit; done

.PHONY: install uninstall dist static deb rpm
all: $(BUILD)/lib/pkgconfig/npucollect.pc

$(BUILD)/lib/pkgconfig/npucollect.pc: .packaging/npucollect.pc.in schemas/version.h
	mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

install: all
	$(if $(filter lib lib64,$(LIB)),,$(error LIB must be lib or lib64))
	$(call install_each,755,$(PROGRAMS))
	$(call install_each,644,$(DATA))
	ln -sf $(COLLECT_SONAME) "$(DESTINATION)/$(LIB)/libnpucollect.so"
	$(call announce,installed,in "$(DESTINATION)")

uninstall:
	for entry in $(PROGRAMS) $(DATA) $(LIB)/libnpucollect.so; do rm -f "$(DESTINATION)/$${entry%%:*}" || exit; done
	rm -rf "$(DESTINATION)"/share/npuprof/python/*/__pycache__
	for folder in $(OWN_FOLDERS); do rmdir "$(DESTINATION)/$$folder" 2>/dev/null || true; done

dist:
	mkdir -p $(DIST)
	git archive --prefix=npuprof-$(VERSION)/ -o $(DIST)/npuprof-$(VERSION).tar.gz HEAD
	$(call announce,wrote,$(DIST)/npuprof-$(VERSION).tar.gz)

# libxml2 brings ICU, which is C++, on some systems.
STATIC_XML_LIBS = $(shell $(PKG_CONFIG) --static --libs libxml-2.0)
STATIC_ARCHIVE_LIBS = $(shell $(PKG_CONFIG) --static --libs libarchive)
static: $(DIST)/npuanalyse
$(DIST)/npuanalyse: $(call objects,analyse/cli/main.c) $(ANALYSE_ARCHIVE) | $(call needs,static)
	mkdir -p $(@D)
	$(LINK) -static -s -Wl,--gc-sections $^ $(ANALYSE_LIBS) $(STATIC_ARCHIVE_LIBS) $(STATIC_XML_LIBS) \
		$(if $(filter -licu%,$(STATIC_XML_LIBS)),-lstdc++) -lm -ldl -o $@
	$(call announce,wrote,$@)

# A package follows the system's updates of SQLite.
PACKAGED_ANALYSER := $(BUILD)/packaged/npuanalyse
$(PACKAGED_ANALYSER): SQLITE_LIBS = -lsqlite3
$(PACKAGED_ANALYSER): $(call objects,analyse/cli/main.c) $(ANALYSE_ARCHIVE)
	mkdir -p $(@D)
	$(LINK) $^ $(ANALYSE_LIBS) -o $@

deb: all $(PACKAGED_ANALYSER) | $(call needs,deb)
	rm -rf $(BUILD)/deb
	$(MAKE) -s install DESTDIR=$(BUILD)/deb/debian/npuprof PREFIX=/usr LIB=lib ANALYSER=$(PACKAGED_ANALYSER)
	mkdir -p $(DIST)
	sh .packaging/deb $(BUILD)/deb $(VERSION) $(abspath $(DIST))

rpm: all $(PACKAGED_ANALYSER) | $(call needs,rpm)
	rpmbuild --quiet -bb .packaging/npuprof.spec -D '_topdir $(abspath $(BUILD))/rpm' -D '_rpmdir $(abspath $(DIST))' \
		-D '_rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm' -D 'npuprof_version $(VERSION)' \
		-D 'npuprof_make $(MAKE) -s -C "$(CURDIR)" BUILD=$(BUILD) ANALYSER=$(PACKAGED_ANALYSER)'
	$(call announce,wrote,$(DIST)/npuprof-$(VERSION)-*.rpm)
