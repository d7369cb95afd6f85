#include "analyse/input/service/ids.h"

#define SUFFIX_DIGITS 8
/* An id is cut no more often, so that one of many hyphens costs no more than another. */
#define MOST_CUTS 8

enum { INNER, OF_ARRIVAL };

struct request_ids request_ids_empty(struct memory *memory)
{
    return (struct request_ids){memory, byte_map_empty(memory), .links = {.memory = memory}};
}

void request_ids_free(struct request_ids *ids)
{
    byte_map_free(&ids->texts);
    key_map_free(&ids->links);
    memory_free(ids->memory, ids->rows);
}

static bool has_random_suffix(struct text_span text)
{
    if (span_length(text) <= SUFFIX_DIGITS + 1 || text.end[-SUFFIX_DIGITS - 1] != '-')
        return false;
    bool is_hex = true;
    for (const char *at = text.end - SUFFIX_DIGITS; at < text.end; at++)
        is_hex &= is_digit(*at) | ((*at >= 'a') & (*at <= 'f'));
    return is_hex;
}

/* NULL unless the text is an arrival's id with that suffix. */
static const struct byte_entry *suffixed_arrival(const struct request_ids *ids, struct text_span text)
{
    const struct byte_entry *entry =
        has_random_suffix(text) ? byte_map_find(&ids->texts, text.at, span_length(text) - SUFFIX_DIGITS - 1) : NULL;
    return entry && entry->value == OF_ARRIVAL ? entry : NULL;
}

/* Most inner ids can be resolved at once, and then take no room. */
uint32_t request_ids_number(struct request_ids *ids, struct text_span text)
{
    const struct byte_entry *arrival = ids->has_suffixed_arrivals ? NULL : suffixed_arrival(ids, text);
    if (arrival) {
        ids->has_suffixes = true;
        return (uint32_t)(arrival - ids->texts.entries);
    }
    struct byte_entry *entry = byte_map_at(&ids->texts, text.at, span_length(text));
    if (entry->value == KEY_ABSENT)
        entry->value = INNER;
    return (uint32_t)(entry - ids->texts.entries);
}

void request_ids_note_arrival(struct request_ids *ids, struct text_span text)
{
    ids->has_suffixed_arrivals |= has_random_suffix(text);
    byte_map_at(&ids->texts, text.at, span_length(text))->value = OF_ARRIVAL;
}

static struct text_span text_of_number(const struct request_ids *ids, uint32_t number)
{
    const struct byte_entry *entry = &ids->texts.entries[number];
    return (struct text_span){entry->key, entry->key + entry->length};
}

void request_ids_link(struct request_ids *ids, row_id process, uint32_t inner, uint32_t outer)
{
    const struct byte_entry *entry = &ids->texts.entries[inner];
    *key_map_at(&ids->links, key_of_pair(process, inner)) = outer;
    if (strspn(entry->key, "0123456789") < entry->length)
        *key_map_at(&ids->links, key_of_pair(NO_ROW, inner)) = outer;
}

static uint32_t outer_number(const struct request_ids *ids, uint32_t number)
{
    struct text_span text = text_of_number(ids, number);
    for (int cuts = 0; ids->texts.entries[number].value == INNER && cuts < MOST_CUTS &&
                       (text.end = memrchr(text.at, '-', span_length(text)));
         cuts++) {
        const struct byte_entry *entry = byte_map_find(&ids->texts, text.at, span_length(text));
        if (entry && entry->value == OF_ARRIVAL)
            return (uint32_t)(entry - ids->texts.entries);
    }
    return number;
}

static void start_resolving(struct request_ids *ids)
{
    ids->rows = no_rows(ids->memory, ids->texts.count);
    for (uint32_t number = 0; !ids->has_suffixes && number < ids->texts.count; number++)
        ids->has_suffixes =
            ids->texts.entries[number].value == INNER && suffixed_arrival(ids, text_of_number(ids, number));
}

/* A request that arrived before the window is shown without the suffix too, as its client knows it. */
static row_id add_id(const struct request_ids *ids, struct profile *profile, uint32_t number)
{
    struct text_span text = text_of_number(ids, number);
    if (ids->has_suffixes && ids->texts.entries[number].value == INNER && has_random_suffix(text))
        text.end -= SUFFIX_DIGITS + 1;
    return service_id_add(profile->service_id,
                          (struct service_id_row){strings_add(profile->strings, text.at, span_length(text))});
}

row_id request_ids_resolve(struct request_ids *ids, struct profile *profile, row_id process, uint32_t number)
{
    if (!ids->rows)
        start_resolving(ids);
    uint32_t linked = key_map_get(&ids->links, key_of_pair(process, number));
    linked = linked == KEY_ABSENT ? key_map_get(&ids->links, key_of_pair(NO_ROW, number)) : linked;
    number = linked == KEY_ABSENT ? number : linked;
    if (ids->rows[number] == NO_ROW) {
        uint32_t outer = outer_number(ids, number);
        if (ids->rows[outer] == NO_ROW)
            ids->rows[outer] = add_id(ids, profile, outer);
        ids->rows[number] = ids->rows[outer];
    }
    return ids->rows[number];
}
