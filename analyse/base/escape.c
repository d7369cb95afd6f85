#include "analyse/base/escape.h"

static const char HEX[] = "0123456789abcdef";

/* The length of the valid sequence at the start, or 0. */
static size_t utf8_length(const uint8_t *bytes, size_t available)
{
    uint8_t lead = bytes[0];
    if (lead < 0x80)
        return lead != 0;
    size_t length = lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
    if (!length || length > available)
        return 0;
    uint8_t lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint8_t highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (bytes[1] < lowest || bytes[1] > highest)
        return 0;
    for (size_t i = 2; i < length; i++)
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
    return length;
}

void escape_utf8(struct buffer *out, const char *bytes, size_t length)
{
    size_t clean_from = 0;
    for (size_t i = 0; i < length;) {
        size_t valid = (int8_t)bytes[i] > 0 ? 1 : utf8_length((const uint8_t *)bytes + i, length - i);
        if (!valid) {
            buffer_add(out, bytes + clean_from, i - clean_from);
            buffer_add_text(out, "\xEF\xBF\xBD");
            clean_from = i + 1;
        }
        i += valid ? valid : 1;
    }
    if (length)
        buffer_add(out, bytes + clean_from, length - clean_from);
}

void escape_json(struct buffer *out, const char *text, size_t length)
{
    char *end = buffer_room(out, 6 * length);
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = (uint8_t)text[i];
        if (byte >= 0x20 && byte != '"' && byte != '\\') {
            *end++ = (char)byte;
            continue;
        }
        *end++ = '\\';
        if (byte >= 0x20) {
            *end++ = (char)byte;
        } else if (byte == '\n' || byte == '\r' || byte == '\t') {
            *end++ = (char)(byte == '\n' ? 'n' : byte == '\r' ? 'r' : 't');
        } else {
            const char code[] = {'u', '0', '0', HEX[byte >> 4], HEX[byte & 15]};
            memcpy(end, code, sizeof code);
            end += sizeof code;
        }
    }
    buffer_commit(out, end);
}

static bool is_formula(const char *text, size_t length)
{
    if (!length || !text[0] || !strchr("=+-@\t\r", text[0]))
        return false;
    /* Shapes with unknown dimensions, such as -1,3;-1, hold nothing that could run. */
    for (size_t i = text[0] == '-'; i < length; i++)
        if (!text[i] || !strchr("0123456789-.,;\r\n", text[i]))
            return true;
    return false;
}

void escape_csv(struct buffer *out, const char *text, size_t length)
{
    bool quoted = false;
    for (size_t i = 0; i < length; i++)
        quoted |= text[i] == ',' || text[i] == '"' || text[i] == '\r' || text[i] == '\n';
    char *end = buffer_room(out, 2 * length + 3);
    if (quoted)
        *end++ = '"';
    if (is_formula(text, length))
        *end++ = '\'';
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"')
            *end++ = '"';
        *end++ = text[i];
    }
    if (quoted)
        *end++ = '"';
    buffer_commit(out, end);
}

void escape_terminal(struct buffer *out, const char *text)
{
    const uint8_t *bytes = (const uint8_t *)text;
    for (size_t left = strlen(text); left;) {
        size_t length = utf8_length(bytes, left);
        bool control = bytes[0] < 0x20 || bytes[0] == 0x7F || (length == 2 && bytes[0] == 0xC2 && bytes[1] < 0xA0);
        if (length && !control) {
            buffer_add(out, bytes, length);
        } else {
            const char code[] = {'\\', 'x', HEX[bytes[0] >> 4], HEX[bytes[0] & 15]};
            buffer_add(out, code, sizeof code);
            length = 1;
        }
        bytes += length;
        left -= length;
    }
}
