#include "collect/supervisor/hccn_text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "collect/common/message.h"
#include "collect/common/setting_value.h"
#include "schemas/capture_format.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r");
}

/* Reads "<separator> <digits>", and returns what follows it or NULL. */
static const char *number_after(const char *text, char separator, uint64_t *value)
{
    text = skip_blanks(text);
    if (separator && *text++ != separator)
        return NULL;
    text = skip_blanks(text);
    char *end = NULL;
    errno = 0;
    *value = isdigit((unsigned char)*text) ? strtoull(text, &end, 10) : 0;
    return end && !errno ? skip_blanks(end) : NULL;
}

static bool is_new_counter(const struct counter *counters, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(counters[i].name, name) == 0)
            return false;
    return strcmp(name, "port_id") != 0 && strcmp(name, "is_uboe_port") != 0;
}

size_t hccn_parse_counters(const char *text, struct counter *counters, size_t capacity)
{
    size_t count = 0;
    const char *line = NULL;
    size_t length = 0;
    while (count < capacity && list_next(&text, '\n', &line, &length)) {
        struct counter *counter = &counters[count];
        int name_length = (int)strspn(line, NAME_LETTERS);
        const char *rest = number_after(line + name_length, ':', &counter->value);
        count += name_length > 0 && rest && (*rest == '\n' || !*rest) &&
                 format_text(counter->name, sizeof(counter->name), "%.*s", name_length, line) &&
                 is_new_counter(counters, count, counter->name);
    }
    return count;
}

size_t hccn_parse_link(const char *text, struct counter *counters, size_t capacity)
{
    static const struct {
        const char *label;
        struct counter counter;
        bool number_follows;
    } facts[] = {{"link status: UP", {CAPTURE_LINK_UP, 1}, false},
                 {"link status: DOWN", {CAPTURE_LINK_UP, 0}, false},
                 {"link up count", {CAPTURE_LINK_UP_COUNT, 0}, true},
                 {"link down count", {CAPTURE_LINK_DOWN_COUNT, 0}, true}};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(facts) && count < capacity; i++) {
        const char *found = strstr(text, facts[i].label);
        counters[count] = facts[i].counter;
        count += found && (!facts[i].number_follows ||
                           number_after(found + strlen(facts[i].label), ':', &counters[count].value));
    }
    return count;
}

static bool read_port(const char *text, char before_die, char before_port, struct hccn_port *port, const char **rest)
{
    uint64_t die = 0;
    uint64_t number = 0;
    *rest = number_after(text, before_die, &die);
    if (!*rest || !(*rest = number_after(*rest, before_port, &number)) || die > 255 || number > 255)
        return false;
    *port = (struct hccn_port){(int)die, (int)number, false};
    return true;
}

size_t hccn_parse_ports(const char *text, struct hccn_port ports[HCCN_MAX_PORTS])
{
    size_t count = 0;
    const char *line = NULL;
    const char *rest = NULL;
    size_t length = 0;
    while (count < HCCN_MAX_PORTS && list_next(&text, '\n', &line, &length) && !(count && *line == '+')) {
        if (read_port(line, '|', '|', &ports[count], &rest))
            ports[count++].up = memmem(line, length, " UP ", 4) != NULL;
    }
    return count;
}

size_t hccn_parse_port_list(const char *list, struct hccn_port ports[HCCN_MAX_PORTS])
{
    size_t count = 0;
    const char *item = NULL;
    const char *rest = NULL;
    size_t length = 0;
    while (list_next(&list, ',', &item, &length))
        if (count == HCCN_MAX_PORTS || !read_port(item, '\0', ':', &ports[count++], &rest) || rest != list)
            return 0;
    return count;
}
