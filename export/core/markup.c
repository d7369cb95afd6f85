#include "export/core/markup.h"

#include "analyse/base/escape.h"

#include <stdarg.h>
#include <stdio.h>

#define LONGEST_TEXT 700

static int collect(void *out, const char *bytes, int length)
{
    buffer_add(out, bytes, (size_t)MAX(length, 0));
    return length;
}

static void require(const struct markup *markup, bool succeeded)
{
    if (!succeeded)
        memory_exhausted(markup->out->memory, "libxml2 could not write the report");
}

void markup_begin(struct markup *markup, struct buffer *out)
{
    *markup = (struct markup){out, {.memory = out->memory}, {.memory = out->memory}, {.memory = out->memory}, NULL};
    xmlOutputBufferPtr output = xmlOutputBufferCreateIO(collect, NULL, out, NULL);
    markup->xml = output ? xmlNewTextWriter(output) : NULL;
    require(markup, markup->xml);
}

void markup_end(struct markup *markup)
{
    require(markup, xmlTextWriterEndDocument(markup->xml) >= 0);
    xmlFreeTextWriter(markup->xml);
    buffer_free(&markup->valid);
    buffer_free(&markup->shown);
    arena_free(&markup->phrases);
}

void markup_open(struct markup *markup, const char *element, const char *const *attributes)
{
    require(markup, xmlTextWriterStartElement(markup->xml, BAD_CAST element) >= 0);
    for (const char *const *pair = attributes; *pair; pair += 2)
        require(markup, xmlTextWriterWriteAttribute(markup->xml, BAD_CAST pair[0], BAD_CAST pair[1]) >= 0);
}

/* HTML takes <td/> for a start tag. */
void markup_close(struct markup *markup)
{
    require(markup, xmlTextWriterFullEndElement(markup->xml) >= 0);
}

void markup_text(struct markup *markup, const char *text)
{
    size_t length = strnlen(text, LONGEST_TEXT);
    markup->valid.length = markup->shown.length = 0;
    escape_utf8(&markup->valid, text, length);
    buffer_add_text(&markup->valid, text[length] ? "..." : "");
    escape_terminal(&markup->shown, buffer_text(&markup->valid));
    require(markup, xmlTextWriterWriteString(markup->xml, BAD_CAST buffer_text(&markup->shown)) >= 0);
}

void markup_leaf(struct markup *markup, const char *element, const char *const *attributes, const char *text)
{
    markup_open(markup, element, attributes);
    markup_text(markup, text);
    markup_close(markup);
}

void markup_raw(struct markup *markup, const char *html)
{
    require(markup, xmlTextWriterWriteRaw(markup->xml, BAD_CAST html) >= 0);
}

const char *markup_format(struct markup *markup, const char *format, ...)
{
    char text[LONGEST_TEXT + 2];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return arena_copy(&markup->phrases, text, MIN((size_t)MAX(length, 0), sizeof text - 1));
}
