/*
 * The memory tables. operator_memory has a row for each block, and memory_record one for each event, so the events of
 * the blocks are read first, and memory_record adds those at other times. No table has addresses: each block gets its
 * number as one.
 */
#include "analyse/input/vendor_text/files.h"
#include "analyse/model/sort.h"

#define CANN_PREFIX "cann::"

struct memory_reader {
    string_id *names; /* of PyTorch's blocks, by number */
    size_t block_count, name_capacity;
    int64_t cann_blocks;
    struct key_map known_times;
};

static bool is_no_number(const struct sheet *sheet, enum text_field field)
{
    return span_length(sheet_text(sheet, field)) && sheet_number(sheet, sheet->columns[field], 0) == NO_INTEGER;
}

static bool has_garbled_amount(const struct sheet *sheet)
{
    for (enum text_field field = FIELD_ALLOCATED; field <= FIELD_MEMORY; field++)
        if (is_no_number(sheet, field))
            return true;
    return is_no_number(sheet, FIELD_SIZE);
}

/* Counts a row that has no time, or a cell that should be a number and is none. */
static bool accept_row(struct sheet *sheet, enum text_field field, int64_t *time)
{
    uint64_t rounded_before = sheet->rounded_times;
    *time = sheet_instant(sheet, field);
    bool is_garbled = has_garbled_amount(sheet) || (*time == NO_INTEGER && span_length(sheet_text(sheet, field)) &&
                                                    sheet->rounded_times == rounded_before);
    sheet->tally.rejected += is_garbled;
    sheet->tally.skipped += *time == NO_INTEGER && !is_garbled;
    return *time != NO_INTEGER && !is_garbled;
}

/* `allocated` is the first of three totals. */
static struct memory_event_row event_of(const struct table_reader *reader, const struct sheet *sheet, int64_t time,
                                        enum text_field allocated)
{
    return (struct memory_event_row){.time = time,
                                     .allocated = MAX(sheet_bytes(sheet, allocated), 0),
                                     .reserved = MAX(sheet_bytes(sheet, allocated + 1), 0),
                                     .active = sheet_bytes(sheet, allocated + 2),
                                     .stream = sheet_number(sheet, sheet->columns[FIELD_POINTER], 0),
                                     .device = sheet_device(sheet, reader->device),
                                     .event = MEMORY_INVALID};
}

static void add_cann_event(struct table_reader *reader, struct memory_event_row event, string_id name)
{
    struct memory_reader *state = reader->context;
    *key_map_at(&state->known_times, ~(uint64_t)event.time) = 0;
    ge_memory_event_add(reader->profile->ge_memory_event,
                        (struct ge_memory_event_row){.time = event.time,
                                                     .address = event.address,
                                                     .size = event.size,
                                                     .is_release = event.event == MEMORY_FREE,
                                                     .allocated = event.allocated,
                                                     .reserved = event.reserved,
                                                     .device = event.device,
                                                     .name = name});
}

static void add_block_event(struct table_reader *reader, const struct sheet *sheet, int64_t time,
                            enum memory_event_kind kind, const string_id *cann_name)
{
    struct memory_reader *state = reader->context;
    if (time == NO_INTEGER)
        return;
    struct memory_event_row event =
        event_of(reader, sheet, time, kind == MEMORY_ALLOCATE ? FIELD_ALLOCATED_THEN : FIELD_ALLOCATED_AT_RELEASE);
    event.size = MAX(sheet_bytes(sheet, FIELD_SIZE), 0);
    event.event = kind;
    event.address = cann_name ? state->cann_blocks : (int64_t)state->block_count;
    if (cann_name) {
        add_cann_event(reader, event, *cann_name);
        return;
    }
    event.size = kind == MEMORY_ALLOCATE ? event.size : -event.size;
    event.is_inner = true;
    *key_map_at(&state->known_times, (uint64_t)time) = memory_event_add(reader->profile->memory_event, event);
}

/* msprof's own table has only CANN's blocks, and no time of release. */
static void take_block(struct sheet *sheet, void *context)
{
    struct table_reader *reader = context;
    struct memory_reader *state = reader->context;
    int64_t start, duration = sheet_duration(sheet, FIELD_DURATION);
    if (!accept_row(sheet, FIELD_ALLOCATION_TIME, &start))
        return;
    struct text_span text = sheet_text(sheet, FIELD_NAME);
    bool has_prefix = span_starts_with(text, CANN_PREFIX), has_release = sheet_has(sheet, FIELD_RELEASE_TIME);
    text.at += has_prefix ? strlen(CANN_PREFIX) : 0;
    string_id name = span_length(text) ? cache_span(&reader->strings, text) : NO_STRING;
    const string_id *cann_name = has_prefix || !has_release ? &name : NULL;
    if (cann_name) {
        state->cann_blocks++;
    } else {
        state->names = memory_grow(reader->profile->memory, state->names, &state->name_capacity, state->block_count + 2,
                                   sizeof *state->names);
        state->names[++state->block_count] = name;
    }
    add_block_event(reader, sheet, start, MEMORY_ALLOCATE, cann_name);
    add_block_event(reader, sheet,
                    has_release              ? sheet_instant(sheet, FIELD_RELEASE_TIME)
                    : duration == NO_INTEGER ? NO_INTEGER
                                             : start + duration,
                    MEMORY_FREE, cann_name);
    if (!cann_name)
        add_block_event(reader, sheet, sheet_instant(sheet, FIELD_RETURN_TIME), MEMORY_RETURN, NULL);
}

/* A block's row has the totals of only one of its two releases, so those of this table are taken. */
static void add_level(struct table_reader *reader, struct memory_event_row event)
{
    struct memory_reader *state = reader->context;
    struct memory_event_table *events = reader->profile->memory_event;
    row_id known = key_map_get(&state->known_times, (uint64_t)event.time);
    if (known == NO_ROW) {
        memory_event_add(events, event);
        return;
    }
    events->allocated[known] = event.allocated;
    events->reserved[known] = event.reserved;
    events->active[known] = event.active;
    events->is_workspace[known] = event.is_workspace;
}

static void take_level(struct sheet *sheet, void *context)
{
    struct table_reader *reader = context;
    struct memory_reader *state = reader->context;
    int64_t time;
    if (!accept_row(sheet, FIELD_TIME, &time))
        return;
    struct text_span component = sheet_text(sheet, FIELD_COMPONENT);
    struct memory_event_row event = event_of(reader, sheet, time, FIELD_ALLOCATED);
    event.is_workspace = span_is(component, "WORKSPACE");
    if (event.is_workspace || span_is(component, "PTA") || span_is(component, "MindSpore"))
        add_level(reader, event);
    else if (span_is(component, "GE") && key_map_get(&state->known_times, ~(uint64_t)time) == KEY_ABSENT)
        add_cann_event(reader, event, NO_STRING);
    else if (span_is(component, "APP") && !text_files(reader->capture, TEXT_MEMORY_SAMPLES)->slice_count)
        memory_sample_add(
            reader->profile->memory_sample,
            (struct memory_sample_row){time, event.device, .hbm = event.reserved, .total = event.reserved});
    else
        sheet->tally.skipped++;
}

static void take_sample(struct sheet *sheet, void *context)
{
    struct table_reader *reader = context;
    int64_t time;
    if (accept_row(sheet, FIELD_TIME, &time))
        memory_sample_add(reader->profile->memory_sample,
                          (struct memory_sample_row){time, sheet_device(sheet, reader->device),
                                                     !span_is(sheet_text(sheet, FIELD_COMPONENT), "APP"),
                                                     MAX(sheet_bytes(sheet, FIELD_DDR), 0),
                                                     MAX(sheet_bytes(sheet, FIELD_HBM), 0),
                                                     MAX(sheet_bytes(sheet, FIELD_MEMORY), 0)});
}

static void list_allocations(struct profile *profile, const struct memory_reader *state)
{
    const struct memory_event_table *events = profile->memory_event;
    struct allocation_table *blocks = profile->allocation;
    row_id *rows = no_rows(profile->memory, state->block_count + 1);
    for (row_id event = 0; event < events->count; event++) {
        row_id *block = &rows[events->address[event]];
        if (events->event[event] == MEMORY_ALLOCATE)
            *block = allocation_add(blocks, (struct allocation_row){state->names[events->address[event]], event, NO_ROW,
                                                                    NO_ROW, NO_ROW, NO_ROW, NO_ROW});
        else if (*block != NO_ROW)
            (events->event[event] == MEMORY_FREE ? blocks->freed : blocks->returned)[*block] = event;
    }
    for (row_id block = 0; block < blocks->count; block++)
        blocks->released[block] = blocks->freed[block] != NO_ROW ? blocks->freed[block] : blocks->returned[block];
    memory_free(profile->memory, rows);
}

void decode_text_memory(const struct capture *capture, struct profile *profile)
{
    struct memory_reader state = {.known_times = {.memory = profile->memory}};
    struct table_reader reader = table_reader_for(capture, profile, &state);
    read_tables(&reader, TEXT_ALLOCATIONS, take_block);
    read_tables(&reader, TEXT_MEMORY_LEVELS, take_level);
    read_tables(&reader, TEXT_MEMORY_SAMPLES, take_sample);
    table_reader_free(&reader);
    key_map_free(&state.known_times);
    table_sort(&profile->memory_event->any, profile->memory_event->time);
    table_sort(&profile->ge_memory_event->any, profile->ge_memory_event->time);
    table_sort(&profile->memory_sample->any, profile->memory_sample->time);
    list_allocations(profile, &state);
    memory_free(profile->memory, state.names);
}

static void take_module_level(struct sheet *sheet, void *context)
{
    struct table_reader *reader = context;
    int64_t time;
    if (!accept_row(sheet, FIELD_TIME, &time))
        return;
    struct module_memory_row row = {time, sheet_device(sheet, reader->device), NO_ID,
                                    cell_string(reader, sheet, FIELD_COMPONENT),
                                    MAX(sheet_bytes(sheet, FIELD_RESERVED), 0)};
    row.module = enumerator_value(MODULES, text_of(reader->profile, row.module_name), NO_ID);
    module_memory_add(reader->profile->module_memory, row);
}

void decode_text_module_memory(const struct capture *capture, struct profile *profile)
{
    struct module_memory_table *rows = profile->module_memory;
    struct table_reader reader = table_reader_for(capture, profile, NULL);
    read_tables(&reader, TEXT_MODULE_MEMORY, take_module_level);
    table_reader_free(&reader);
    row_id *order = rows_by_integer(profile->memory, rows->time, rows->count);
    sort_rows_by_id(profile->memory, order, rows->count, rows->module);
    sort_rows_by_id(profile->memory, order, rows->count, rows->device);
    table_select(&rows->any, order, rows->count);
    memory_free(profile->memory, order);
}
