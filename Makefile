# Everything is built below $(BUILD). Each part keeps its rules in a .mk file beside its sources.
# docs/installing.md lists the targets. V=1 shows the commands.

BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= python3
PKG_CONFIG ?= pkg-config
VERSION := $(shell sed -n 's/.*NPUPROF_VERSION "\(.*\)"/\1/p' schemas/version.h)
REQUIREMENTS = CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' PYTHON='$(PYTHON)' PKG_CONFIG='$(PKG_CONFIG)' sh .packaging/requirements

ifndef V
.SILENT:
endif

ifneq ($(filter setup,$(MAKECMDGOALS)),)
# The flags below depend on what setup installs, so the other goals go to a second make that starts after it.
LATER_GOALS := $(filter-out setup,$(MAKECMDGOALS))
.PHONY: setup after-setup $(LATER_GOALS)
setup:
	$(REQUIREMENTS) install build demo test $(filter static deb rpm,$(LATER_GOALS))
after-setup: setup
	$(MAKE) --no-print-directory $(LATER_GOALS)
$(LATER_GOALS): after-setup
	@:
else

# -ffp-contract=off keeps floating-point results equal on x86-64 and aarch64.
PROJECT_CPPFLAGS := -I. -D_GNU_SOURCE $(shell $(PKG_CONFIG) --cflags libxml-2.0 2>/dev/null | sed 's/-I/-isystem /g')
PROJECT_CFLAGS := -std=gnu11 -pthread -ffp-contract=off -Wall -Wextra -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wvla $(if $(WERROR),-Werror)
COMPILE = $(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS)
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
announce = $(if $(V)$(findstring s,$(firstword -$(MAKEFLAGS))),,echo $(1) $(2))
# As an order-only prerequisite, stops the build with the names of the packages that a purpose lacks.
needs = $(BUILD)/requirements/$(1)

DEMO_CASE := synth-cluster-8

.PHONY: all demo clean compile-flags
.DELETE_ON_ERROR:
all:

$(foreach purpose,build demo test static deb rpm,$(call needs,$(purpose))):
	$(REQUIREMENTS) check $(@F)
	mkdir -p $(@D) && touch $@

$(BUILD)/obj/%.o: %.c | $(call needs,build) $(if $(filter test%,$(MAKECMDGOALS)),$(call needs,test))
	@mkdir -p $(@D)
	$(call announce,cc,$<)
	$(COMPILE) -c $< -o $@

demo: all | $(call needs,demo)
	rm -rf $(BUILD)/demo
	mkdir -p $(BUILD)/demo
	tar -xJf testdata/cases/$(DEMO_CASE).tar.xz -C $(BUILD)/demo --no-same-owner --strip-components=2 $(DEMO_CASE)/input
	printf '\nA simulated 8-rank training job:\n$$ %s\n' '$(BUILD)/bin/npuanalyse $(BUILD)/demo'
	$(BUILD)/bin/npuanalyse $(BUILD)/demo

compile-flags:
	@echo $(PROJECT_CPPFLAGS) $(PROJECT_CFLAGS)

clean:
	rm -rf $(BUILD)

include $(wildcard analyse/*.mk export/*.mk collect/*.mk tests/*.mk docs/*.mk .packaging/*.mk)
-include $(shell find $(BUILD)/obj $(BUILD)/tests -name '*.d' 2>/dev/null)
endif
