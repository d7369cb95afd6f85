# Embeds the style sheets and scripts of pages as C strings, which core/assets.h declares. It needs only sed, od and tr.

ASSETS := $(sort $(shell find export -name '*.css' -o -name '*.js'))
ASSET_SOURCES := $(ASSETS:%=$(BUILD)/obj/%.c)
WITHOUT_JSDOC := sed -E -e '\,^ */\*\*([^*]|\*[^/])*\*/$$,d' -e '\,^ */\*\*$$,,\,\*/$$,d'

$(ASSET_SOURCES): $(BUILD)/obj/%.c: % export/export.mk
	@mkdir -p $(@D)
	$(call announce,embed,$<)
	{ echo '#include "export/core/assets.h"' && \
	echo "const char $$(echo $(<F) | LC_ALL=C tr a-z.- A-Z__)[] =" && \
	LC_ALL=C $(WITHOUT_JSDOC) $< | od -An -v -to1 | sed 's/  */\\/g; s/.*/"&"/' && echo '"";'; } >$@

$(ASSET_SOURCES:.c=.o): %.o: %.c | $(call needs,build)
	$(COMPILE) -c $< -o $@

$(ANALYSE_ARCHIVE): $(ASSET_SOURCES:.c=.o)
