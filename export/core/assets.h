/*
 * The style sheets and scripts of pages, which export.mk embeds. A script is the modules of one folder, joined. JSDoc
 * comments on lines of their own are left out. None holds any of the user's text.
 */
#ifndef EXPORT_CORE_ASSETS_H
#define EXPORT_CORE_ASSETS_H

extern const char FLAME_CSS[];
extern const char FLAME_JS[];
extern const char REPORT_CSS[];
extern const char REPORT_JS[];

#endif
