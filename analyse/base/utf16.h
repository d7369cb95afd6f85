/*
 * Reads what Windows editors and PowerShell write. libxml2 converts it, as its converter is built in: glibc's iconv
 * loads a module, which the static program would not find on another system.
 */
#ifndef BASE_UTF16_H
#define BASE_UTF16_H

#include "analyse/base/buffer.h"

enum byte_order { NOT_UTF16, UTF16_LITTLE_ENDIAN, UTF16_BIG_ENDIAN };

#define UTF16_MARK_BYTES 2

/* What the byte order mark at the start of a terminated text says. */
enum byte_order utf16_mark(const char *text);

/* Appends UTF-8, and returns how many bytes it used: all but a last character that is cut off. Skips what is invalid.
 */
size_t utf16_convert(struct buffer *out, enum byte_order order, const char *bytes, size_t length);

#endif
