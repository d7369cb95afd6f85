#include "analyse/base/utf16.h"

#include <libxml/parser.h>
#include <pthread.h>

/* The converter stops at an invalid unit, so small pieces keep a text full of them linear. */
#define PIECE_BYTES KIB
#define UNIT_BYTES 2
#define LONGEST_CHARACTER 4

enum byte_order utf16_mark(const char *text)
{
    return starts_with(text, "\xFF\xFE")   ? UTF16_LITTLE_ENDIAN
           : starts_with(text, "\xFE\xFF") ? UTF16_BIG_ENDIAN
                                           : NOT_UTF16;
}

static void print_nothing(void *context, const char *format, ...)
{
    (void)context, (void)format;
}

size_t utf16_convert(struct buffer *out, enum byte_order order, const char *bytes, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    xmlSetGenericErrorFunc(NULL, print_nothing);
    xmlCharEncodingHandler *converter =
        xmlGetCharEncodingHandler(order == UTF16_BIG_ENDIAN ? XML_CHAR_ENCODING_UTF16BE : XML_CHAR_ENCODING_UTF16LE);
    xmlBuffer *from = xmlBufferCreateSize(2 * PIECE_BYTES), *to = xmlBufferCreateSize(4 * PIECE_BYTES);
    if (!converter || !from || !to)
        memory_exhausted(out->memory, "out of memory");
    size_t used = 0;
    while (used < length) {
        int piece = (int)MIN(length - used, PIECE_BYTES);
        xmlBufferAdd(from, (const xmlChar *)bytes + used, piece);
        xmlCharEncInFunc(converter, to, from);
        buffer_add(out, xmlBufferContent(to), (size_t)xmlBufferLength(to));
        int taken = piece - xmlBufferLength(from);
        if (!taken && piece < LONGEST_CHARACTER)
            break;
        used += taken ? (size_t)taken : UNIT_BYTES;
        xmlBufferEmpty(from);
        xmlBufferEmpty(to);
    }
    xmlBufferFree(from);
    xmlBufferFree(to);
    return used;
}
