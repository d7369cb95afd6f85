/*
 * The text of each .css and .js file below export/, which export.mk embeds: flame.css becomes FLAME_CSS. JSDoc comments
 * on lines of their own are left out. None holds any of the user's text.
 */
#ifndef EXPORT_CORE_ASSETS_H
#define EXPORT_CORE_ASSETS_H

extern const char FLAME_CSS[];
extern const char FLAME_JS[];
extern const char REPORT_CSS[];

#endif
