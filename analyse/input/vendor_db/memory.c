/*
 * The memory tables of the vendor's database.
 *
 * MEMORY_RECORD has the totals after each event of PyTorch's allocators, but not what happened. OP_MEMORY has each
 * block's size, operator and times, but no address. So the block's row finds its events by their times, and gives them
 * its number as an address; the usual join then makes allocations of them. CANN's own blocks are in OP_MEMORY too, and
 * are passed over there, because NPU_OP_MEM has their events whole.
 */
#include "analyse/input/vendor_db/loader.h"
#include "analyse/model/sort.h"

/* Events seldom share a time. A damaged table must not make the search for one quadratic. */
#define MOST_AT_ONE_TIME 64

enum block_column {
    NAME,
    SIZE,
    ALLOCATED_AT,
    FREED_AT,
    RETURNED_AT,
    TOTALS_THEN,
    TOTALS_AT_RELEASE = TOTALS_THEN + 3,
    STREAM = TOTALS_AT_RELEASE + 3,
    DEVICE
};

static int64_t loaded_bytes(const struct loader *loader, int column)
{
    int64_t bytes = loaded_integer(loader, column, 0);
    return MIN(MAX(bytes, 0), INT64_MAX / 4);
}

static void load_cann_events(struct loader *loader, struct profile *profile)
{
    string_id release = intern(profile, "release");
    loader_open(loader, "NPU_OP_MEM",
                "timestampNs addr size type totalAllocate totalReserve globalTid deviceId operatorName");
    while (loader_next(loader))
        ge_memory_event_add(profile->ge_memory_event,
                            (struct ge_memory_event_row){.time = loaded_time(loader, 0),
                                                         .address = loaded_integer(loader, 1, 0),
                                                         .size = loaded_bytes(loader, 2),
                                                         .is_release = loaded_string(loader, 3) == release,
                                                         .allocated = loaded_bytes(loader, 4),
                                                         .reserved = loaded_bytes(loader, 5),
                                                         .thread = loaded_id(loader, 6, 0),
                                                         .device = loaded_device(loader, 7),
                                                         .name = loaded_string(loader, 8)});
}

/* `totals` is the first of the columns for allocated, reserved and active bytes. */
static struct memory_event_row loaded_event(const struct loader *loader, int time, int totals, int stream, int device)
{
    return (struct memory_event_row){.time = loaded_time(loader, time),
                                     .allocated = loaded_bytes(loader, totals),
                                     .reserved = loaded_bytes(loader, totals + 1),
                                     .active = loaded_integer(loader, totals + 2, NO_INTEGER),
                                     .stream = loaded_integer(loader, stream, NO_INTEGER),
                                     .device = loaded_device(loader, device),
                                     .event = MEMORY_INVALID};
}

/* The rows that are sums of two allocators are left out. */
static void load_allocator_totals(struct loader *loader, struct profile *profile)
{
    string_id pytorch = intern(profile, "PTA"), workspace = intern(profile, "WORKSPACE"), cann = intern(profile, "GE");
    bool lacks_cann_events = !profile->ge_memory_event->count;
    loader_open(loader, "MEMORY_RECORD",
                "component timestamp|time_stamp totalAllocated|total_allocated totalReserved|total_reserved "
                "totalActive|total_active streamPtr|stream_ptr deviceId|device_id");
    while (loader_next(loader)) {
        string_id component = loaded_string(loader, 0);
        struct memory_event_row event = loaded_event(loader, 1, 2, 5, 6);
        event.is_workspace = component == workspace;
        if (component == pytorch || component == workspace)
            memory_event_add(profile->memory_event, event);
        else if (component == cann && lacks_cann_events)
            ge_memory_event_add(profile->ge_memory_event, (struct ge_memory_event_row){.time = event.time,
                                                                                       .allocated = event.allocated,
                                                                                       .reserved = event.reserved,
                                                                                       .device = event.device});
    }
    table_sort(&profile->memory_event->any, profile->memory_event->time);
    table_sort(&profile->ge_memory_event->any, profile->ge_memory_event->time);
}

static bool is_of_cann(const struct loader *loader, const struct ge_memory_event_table *events)
{
    struct memory_event_row block = loaded_event(loader, ALLOCATED_AT, TOTALS_THEN, STREAM, DEVICE);
    size_t row = count_at_most(events->time, events->count, block.time - 1);
    return block.stream == NO_INTEGER && row < events->count && events->time[row] == block.time;
}

/* Among the first `sorted` events: an unclaimed one of that time and device, with the same total if there is a choice.
 */
static row_id find_event(const struct memory_event_table *events, row_id sorted, const struct memory_event_row *wanted)
{
    row_id first = (row_id)count_at_most(events->time, sorted, wanted->time - 1), found = NO_ROW;
    for (row_id row = first; row < sorted && row - first < MOST_AT_ONE_TIME && events->time[row] == wanted->time;
         row++) {
        if (events->event[row] != MEMORY_INVALID || events->device[row] != wanted->device)
            continue;
        if (events->allocated[row] == wanted->allocated)
            return row;
        found = MIN(found, row);
    }
    return found;
}

static void claim_event(const struct loader *loader, struct memory_event_table *events, row_id sorted, int64_t block,
                        enum memory_event_kind kind)
{
    int time = kind == MEMORY_ALLOCATE ? ALLOCATED_AT : kind == MEMORY_FREE ? FREED_AT : RETURNED_AT;
    if (loaded_integer(loader, time, 0) <= 0)
        return;
    struct memory_event_row event =
        loaded_event(loader, time, kind == MEMORY_ALLOCATE ? TOTALS_THEN : TOTALS_AT_RELEASE, STREAM, DEVICE);
    row_id row = find_event(events, sorted, &event);
    row = row == NO_ROW ? memory_event_add(events, event) : row;
    events->event[row] = kind;
    events->address[row] = block;
    events->size[row] = kind == MEMORY_ALLOCATE ? loaded_bytes(loader, SIZE) : -loaded_bytes(loader, SIZE);
    events->is_inner[row] = true;
    events->stated_owner[row] = loaded_string(loader, NAME);
}

static bool is_possible_block(const struct loader *loader)
{
    int64_t start = loaded_integer(loader, ALLOCATED_AT, 0);
    return loaded_integer(loader, SIZE, -1) >= 0 && start >= 0 && start < LATEST_TIME &&
           loaded_integer(loader, FREED_AT, start) >= start && loaded_integer(loader, RETURNED_AT, start) >= start;
}

static void load_blocks(struct loader *loader, struct profile *profile)
{
    struct memory_event_table *events = profile->memory_event;
    row_id sorted = events->count;
    loader_open(loader, "OP_MEMORY",
                "name size allocationTime|allocation_time releaseTime|release_time "
                "activeReleaseTime|active_release_time allocationTotalAllocated|allocation_total_allocated "
                "allocationTotalReserved|allocation_total_reserved allocationTotalActive|allocation_total_active "
                "releaseTotalAllocated|release_total_allocated releaseTotalReserved|release_total_reserved "
                "releaseTotalActive|release_total_active streamPtr|stream_ptr deviceId|device_id");
    for (int64_t block = 1; loader_next(loader); block++) {
        if (!is_possible_block(loader)) {
            db_rows_reject(&loader->rows);
        } else if (!is_of_cann(loader, profile->ge_memory_event)) {
            claim_event(loader, events, sorted, block, MEMORY_ALLOCATE);
            claim_event(loader, events, sorted, block, MEMORY_FREE);
            claim_event(loader, events, sorted, block, MEMORY_RETURN);
        }
    }
    table_sort(&events->any, events->time);
}

static void load_samples(struct loader *loader, struct profile *profile)
{
    string_id whole_device = intern(profile, "device");
    loader_open(loader, "NPU_MEM", "type ddr hbm timestampNs deviceId");
    while (loader_next(loader)) {
        int64_t ddr = loaded_bytes(loader, 1), hbm = loaded_bytes(loader, 2);
        memory_sample_add(profile->memory_sample,
                          (struct memory_sample_row){loaded_time(loader, 3), loaded_device(loader, 4),
                                                     loaded_string(loader, 0) == whole_device, ddr, hbm, ddr + hbm});
    }
}

void decode_db_memory(const struct capture *capture, struct profile *profile)
{
    struct loader loader = loader_for(capture, profile);
    load_cann_events(&loader, profile);
    load_allocator_totals(&loader, profile);
    load_blocks(&loader, profile);
    load_samples(&loader, profile);
    loader_free(&loader);
}

void decode_db_module_memory(const struct capture *capture, struct profile *profile)
{
    struct module_memory_table *rows = profile->module_memory;
    struct loader loader = loader_for(capture, profile);
    loader_open(&loader, "NPU_MODULE_MEM", "moduleId timestampNs totalReserved deviceId");
    while (loader_next(&loader)) {
        uint32_t module = loaded_id(&loader, 0, NO_ID);
        const char *name = enumerator_name(MODULES, module);
        module_memory_add(rows, (struct module_memory_row){loaded_time(&loader, 1), loaded_device(&loader, 3), module,
                                                           intern(profile, name ? name : "Unknown"),
                                                           loaded_bytes(&loader, 2)});
    }
    loader_free(&loader);
    table_sort(&rows->any, rows->time);
    row_id *order = rows_in_order(profile->memory, rows->count);
    sort_rows_by_id(profile->memory, order, rows->count, rows->module);
    sort_rows_by_id(profile->memory, order, rows->count, rows->device);
    table_select(&rows->any, order, rows->count);
    memory_free(profile->memory, order);
}
