/* Writes HTML with inline SVG into a buffer, through libxml2. Any bytes stay text. */
#ifndef EXPORT_CORE_MARKUP_H
#define EXPORT_CORE_MARKUP_H

#include "analyse/base/arena.h"
#include "analyse/base/buffer.h"
#include "analyse/base/error.h"

#include <libxml/xmlwriter.h>

struct markup {
    struct buffer *out, valid, shown;
    struct arena phrases;
    xmlTextWriterPtr xml;
};

/* The markup must not move until markup_end, which closes what is open. `out` then holds the whole page. */
void markup_begin(struct markup *markup, struct buffer *out);
void markup_end(struct markup *markup);

/* `attributes` are names and values by turns, up to a NULL. */
void markup_open(struct markup *markup, const char *element, const char *const *attributes);
void markup_close(struct markup *markup);
/* Cuts very long texts short, so that no name can blow up a page. */
void markup_text(struct markup *markup, const char *text);
/* A whole element. */
void markup_leaf(struct markup *markup, const char *element, const char *const *attributes, const char *text);
/* For the constant parts of a page. */
void markup_raw(struct markup *markup, const char *html);

#define TAG(markup, element, ...) markup_open(markup, element, (const char *const[]){__VA_ARGS__, NULL})
#define LEAF(markup, element, text, ...) markup_leaf(markup, element, (const char *const[]){__VA_ARGS__, NULL}, text)

/* Valid until markup_end. */
const char *markup_format(struct markup *markup, const char *format, ...) PRINTF_LIKE(2);

#endif
