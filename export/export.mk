# Embeds the style sheets and scripts of pages as C strings, which core/assets.h declares. It needs only sed, od and tr.
#
# A script's modules are joined into one, in the order given here, without their imports and exports. So an import takes
# one line and renames nothing, no two modules use one name, and only the last module does anything when it is loaded.

PAGE_MODULES := $(filter-out %/main.js,$(sort $(wildcard export/page/script/*.js)))
ASSET_FOLDER := $(BUILD)/obj/export/assets
ASSET_SOURCES := $(addprefix $(ASSET_FOLDER)/,flame_css.c flame_js.c report_css.c report_js.c)
$(ASSET_FOLDER)/flame_css.c: export/flame/flame.css
$(ASSET_FOLDER)/flame_js.c: export/flame/frames.js export/flame/flame.js
$(ASSET_FOLDER)/report_css.c: export/page/report.css
$(ASSET_FOLDER)/report_js.c: export/flame/frames.js $(PAGE_MODULES) export/page/script/main.js

AS_EMBEDDED := sed -E -e '\,^ */\*\*([^*]|\*[^/])*\*/$$,d' -e '\,^ */\*\*$$,,\,\*/$$,d' -e '/^import /d' -e 's/^export //'

$(ASSET_SOURCES): export/export.mk
	@mkdir -p $(@D)
	$(call announce,embed,$(basename $(@F)))
	{ echo '#include "export/core/assets.h"' && \
	echo "const char $$(echo $(basename $(@F)) | LC_ALL=C tr a-z A-Z)[] =" && \
	LC_ALL=C $(AS_EMBEDDED) $(filter-out %.mk,$^) | od -An -v -to1 | sed 's/  */\\/g; s/.*/"&"/' && echo '"";'; } >$@

$(ASSET_SOURCES:.c=.o): %.o: %.c | $(call needs,build)
	$(COMPILE) -c $< -o $@

$(ANALYSE_ARCHIVE): $(ASSET_SOURCES:.c=.o)
