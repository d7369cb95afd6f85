# Everything is built below $(BUILD). Each part keeps its rules in a .mk file beside its sources.

BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= python3
PKG_CONFIG ?= pkg-config

# -ffp-contract=off keeps floating-point results equal on x86-64 and aarch64.
PROJECT_CPPFLAGS := -I. -D_GNU_SOURCE $(shell $(PKG_CONFIG) --cflags libxml-2.0 2>/dev/null | sed 's/-I/-isystem /g')
PROJECT_CFLAGS := -std=gnu11 -pthread -ffp-contract=off -Wall -Wextra -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wvla $(if $(WERROR),-Werror)
COMPILE = $(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS)
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

.PHONY: all clean compile-flags
.DELETE_ON_ERROR:
all:

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

compile-flags:
	@echo $(PROJECT_CPPFLAGS) $(PROJECT_CFLAGS)

clean:
	rm -rf $(BUILD)

include $(wildcard analyse/*.mk collect/*.mk tests/*.mk)
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
