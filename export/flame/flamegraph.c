#include "export/flame/flamegraph.h"

#include "analyse/base/escape.h"
#include "export/core/assets.h"
#include "export/flame/flame_tree.h"

#include <inttypes.h>
#include <libxml/parser.h>
#include <libxml/xmlwriter.h>
#include <stdio.h>
#include <zlib.h>

enum {
    DEPTH_LIMIT = 2000,  /* browsers draw nothing much taller */
    LABELLED_SHARE = 50, /* narrower frames show their label once a zoom has made room */
    ROW_HEIGHT = 17,
    HEAD_HEIGHT = 62,
    MARGIN = 10,
};

struct page {
    struct memory *memory;
    xmlTextWriterPtr xml;
    struct buffer valid, shown;
    flame_write_fn *write;
    void *context;
    bool refused;
};

/* Never tells libxml2 of a failure, which it would print. */
static int pass_on(void *context, const char *bytes, int length)
{
    struct page *page = context;
    if (!page->refused && length > 0)
        page->refused = !page->write(page->context, bytes, (size_t)length);
    return length;
}

static void check(struct page *page, int result)
{
    if (result < 0)
        memory_exhausted(page->memory, "libxml2 could not write a flame graph");
}

static void add_attribute(struct page *page, const char *name, const char *value)
{
    check(page, xmlTextWriterWriteAttribute(page->xml, BAD_CAST name, BAD_CAST value));
}

static void pixels(struct page *page, const char *name, unsigned value)
{
    check(page, xmlTextWriterWriteFormatAttribute(page->xml, BAD_CAST name, "%u", value));
}

/* `attributes` are names and values by turns, up to a NULL. */
static void open_element(struct page *page, const char *name, const char *const *attributes)
{
    check(page, xmlTextWriterStartElement(page->xml, BAD_CAST name));
    for (; *attributes; attributes += 2)
        add_attribute(page, attributes[0], attributes[1]);
}
#define OPEN(page, name, ...) open_element(page, name, (const char *const[]){__VA_ARGS__, NULL})

static void close_element(struct page *page)
{
    check(page, xmlTextWriterEndElement(page->xml));
}

static void plain_text(struct page *page, const char *text)
{
    check(page, xmlTextWriterWriteString(page->xml, BAD_CAST text));
}

/* XML has no way to hold control characters, U+FFFE or U+FFFF. */
static void any_text(struct page *page, const char *bytes, size_t length)
{
    page->valid.length = page->shown.length = 0;
    escape_utf8(&page->valid, bytes, length);
    escape_terminal(&page->shown, buffer_text(&page->valid));
    const char *text = buffer_text(&page->shown);
    for (char *at = page->shown.bytes; (at = strstr(at, "\xEF\xBF")); at += 3)
        if ((uint8_t)at[2] > 0xBD)
            at[2] = '\xBD';
    plain_text(page, text);
}

static const char *percent(char text[NUMBER_ROOM + 2], uint64_t part, uint64_t whole, unsigned decimals)
{
    memcpy(put_fixed(text, 100.0 * (double)part / (double)whole, decimals), "%", 2);
    return text;
}

/* Warm, and light enough for black text. */
static void colour(char text[8], const struct flame_frame *frame)
{
    unsigned hash = (unsigned)crc32(0, (const Bytef *)frame->name, frame->name_length);
    snprintf(text, 8, "#%02x%02x%02x", 232 + hash % 24, 120 + (hash >> 8) % 110, 50 + (hash >> 20) % 50);
}

/* A label is cut at its end, so a Python frame "folder/file.py(12): function" shows as "function file.py(12)". */
static void write_label(struct page *page, const struct flame_frame *frame)
{
    const char *name = frame->name, *line_end = memmem(name, frame->name_length, "): ", 3);
    if (!line_end || line_end == name || line_end[-1] < '0' || line_end[-1] > '9') {
        any_text(page, name, frame->name_length);
        return;
    }
    const char *slash = memrchr(name, '/', (size_t)(line_end - name)), *file = slash ? slash + 1 : name;
    any_text(page, line_end + 3, (size_t)(name + frame->name_length - line_end - 3));
    plain_text(page, " ");
    any_text(page, file, (size_t)(line_end + 1 - file));
}

void flame_add_weight(struct buffer *out, uint64_t weight, unsigned decimals)
{
    for (; decimals && weight % 10 == 0; decimals--)
        weight /= 10;
    char digits[NUMBER_ROOM];
    size_t whole = (size_t)snprintf(digits, sizeof digits, "%0*" PRIu64, (int)decimals + 1, weight) - decimals;
    buffer_add(out, digits, whole);
    buffer_add_text(out, decimals ? "." : "");
    buffer_add_text(out, digits + whole);
}

static void write_frame(struct page *page, const struct flame_tree *tree, const struct flame_frame *frame,
                        const struct flamegraph *graph)
{
    uint64_t total = tree->frames[0].weight;
    char x[NUMBER_ROOM + 2], width[NUMBER_ROOM + 2], text[2 * NUMBER_ROOM];
    snprintf(text, sizeof text, "%u %" PRIu64 " %" PRIu64, frame->depth, frame->start, frame->weight);
    /* An svg element of its own clips the label at whatever width the frame is shown. */
    OPEN(page, "svg", "data-at", text, "x", percent(x, frame->start, total, 4), "width",
         percent(width, frame->weight, total, 4));
    pixels(page, "y", (tree->deepest - frame->depth) * ROW_HEIGHT);
    pixels(page, "height", ROW_HEIGHT - 1);

    OPEN(page, "title", NULL);
    any_text(page, frame->name, frame->name_length);
    page->shown.length = 0;
    buffer_add_text(&page->shown, " (");
    flame_add_weight(&page->shown, frame->weight, graph->decimals);
    buffer_add_text(&page->shown, " ");
    plain_text(page, buffer_text(&page->shown));
    any_text(page, graph->unit, strlen(graph->unit));
    snprintf(text, sizeof text, ", %s)", percent(width, frame->weight, total, 3));
    plain_text(page, text);
    close_element(page);

    colour(text, frame);
    OPEN(page, "rect", "width", "100%", "height", "100%", "fill", text);
    close_element(page);
    OPEN(page, "text", "x", "3", "y", "12");
    if (frame->weight < total / LABELLED_SHARE)
        add_attribute(page, "class", "hidden");
    write_label(page, frame);
    close_element(page);
    close_element(page);
    plain_text(page, "\n");
}

static void write_controls(struct page *page)
{
    OPEN(page, "text", "id", "reset", "class", "hidden", "x", "99%", "y", "50", "text-anchor", "end");
    plain_text(page, "Reset zoom");
    close_element(page);
    OPEN(page, "text", "id", "matched", "x", "99%", "dx", "-230", "y", "25", "text-anchor", "end");
    close_element(page);
    OPEN(page, "foreignObject", "x", "99%", "y", "9", "width", "220", "height", "24", "transform", "translate(-220)");
    OPEN(page, "input", "xmlns", "http://www.w3.org/1999/xhtml", "id", "search", "type", "search", "placeholder",
         "Search: text or regex");
    close_element(page);
    close_element(page);
}

static void write_verbatim(struct page *page, const char *element, const char *content)
{
    OPEN(page, element, NULL);
    check(page, xmlTextWriterWriteCDATA(page->xml, BAD_CAST content));
    close_element(page);
}

static void write_page(struct page *page, const struct flamegraph *graph, const struct flame_tree *tree)
{
    bool empty = !tree->frames[0].weight;
    check(page, xmlTextWriterStartDocument(page->xml, NULL, "UTF-8", NULL));
    OPEN(page, "svg", "xmlns", "http://www.w3.org/2000/svg", "width", "100%");
    pixels(page, "height", HEAD_HEIGHT + (tree->deepest + 1) * ROW_HEIGHT + MARGIN);
    OPEN(page, "title", NULL);
    any_text(page, graph->title, strlen(graph->title));
    close_element(page);
    write_verbatim(page, "style", FLAME_CSS);
    OPEN(page, "rect", "width", "100%", "height", "100%", "fill", "#fff");
    close_element(page);
    OPEN(page, "text", "id", "heading", "x", "1%", "y", "26");
    any_text(page, graph->title, strlen(graph->title));
    close_element(page);
    OPEN(page, "text", "id", "details", "x", "1%", "y", "50");
    plain_text(page, empty ? "No stacks were recorded." : "Click a frame to zoom in; Esc resets.");
    close_element(page);
    if (!empty) {
        write_controls(page);
        OPEN(page, "svg", "id", "frames", "x", "1%", "width", "98%");
        pixels(page, "y", HEAD_HEIGHT);
        for (size_t i = 0; i < tree->count && !page->refused; i++)
            write_frame(page, tree, &tree->frames[i], graph);
        close_element(page);
        write_verbatim(page, "script", FLAME_JS);
    }
    check(page, xmlTextWriterEndDocument(page->xml));
}

bool flamegraph_write(struct memory *memory, const struct flamegraph *graph, flame_write_fn *write, void *context)
{
    struct page page = {
        .memory = memory, .valid.memory = memory, .shown.memory = memory, .write = write, .context = context};
    xmlInitParser();
    xmlOutputBufferPtr output = xmlOutputBufferCreateIO(pass_on, NULL, &page, NULL);
    page.xml = output ? xmlNewTextWriter(output) : NULL;
    check(&page, page.xml ? 0 : -1);

    struct flame_tree tree = flame_tree_build(memory, graph, FLAME_RESOLUTION, DEPTH_LIMIT);
    write_page(&page, graph, &tree);
    xmlFreeTextWriter(page.xml);
    flame_tree_free(&tree);
    buffer_free(&page.valid);
    buffer_free(&page.shown);
    return !page.refused;
}
