/* What the database has beside the work itself: garbage collections, memory and the frequency. */
#include "analyse/input/vendor_db/loader.h"
#include "analyse/model/sort.h"

void decode_db_gc(const struct capture *capture, struct profile *profile)
{
    struct loader loader = loader_for(capture, profile);
    loader_open(&loader, "GC_RECORD", "startNs endNs globalTid");
    while (loader_next(&loader)) {
        struct gc_pause_row pause = {.pid = loaded_pid(&loader, 2)};
        if (loaded_span(&loader, 0, &pause.start, &pause.end))
            gc_pause_add(profile->gc_pause, pause);
    }
    loader_free(&loader);
}

static int64_t loaded_bytes(const struct loader *loader, int column)
{
    int64_t bytes = loaded_integer(loader, column, 0);
    return MIN(MAX(bytes, 0), INT64_MAX / 4);
}

/* The database keeps each allocator's totals after an event, and not the event's address. Sums of two are left out. */
static void load_allocator_totals(struct loader *loader, struct profile *profile)
{
    string_id pytorch = intern(profile, "PTA"), workspace = intern(profile, "WORKSPACE"), cann = intern(profile, "GE");
    loader_open(loader, "MEMORY_RECORD",
                "component timestamp|time_stamp totalAllocated|total_allocated totalReserved|total_reserved "
                "totalActive|total_active streamPtr|stream_ptr deviceId|device_id");
    while (loader_next(loader)) {
        string_id component = loaded_string(loader, 0);
        struct memory_event_row event = {.time = loaded_time(loader, 1),
                                         .allocated = loaded_bytes(loader, 2),
                                         .reserved = loaded_bytes(loader, 3),
                                         .active = loaded_integer(loader, 4, NO_INTEGER),
                                         .stream = loaded_integer(loader, 5, NO_INTEGER),
                                         .device = loaded_device(loader, 6),
                                         .event = MEMORY_INVALID,
                                         .is_workspace = component == workspace};
        if (component == pytorch || component == workspace)
            memory_event_add(profile->memory_event, event);
        else if (component == cann)
            ge_memory_event_add(profile->ge_memory_event, (struct ge_memory_event_row){.time = event.time,
                                                                                       .allocated = event.allocated,
                                                                                       .reserved = event.reserved,
                                                                                       .device = event.device});
    }
    table_sort(&profile->memory_event->any, profile->memory_event->time);
    table_sort(&profile->ge_memory_event->any, profile->ge_memory_event->time);
}

void decode_db_memory(const struct capture *capture, struct profile *profile)
{
    struct loader loader = loader_for(capture, profile);
    load_allocator_totals(&loader, profile);
    string_id whole_device = intern(profile, "device");
    loader_open(&loader, "NPU_MEM", "type ddr hbm timestampNs deviceId");
    while (loader_next(&loader)) {
        int64_t ddr = loaded_bytes(&loader, 1), hbm = loaded_bytes(&loader, 2);
        memory_sample_add(profile->memory_sample,
                          (struct memory_sample_row){loaded_time(&loader, 3), loaded_device(&loader, 4),
                                                     loaded_string(&loader, 0) == whole_device, ddr, hbm, ddr + hbm});
    }
    loader_free(&loader);
}

void decode_db_frequency(const struct capture *capture, struct profile *profile)
{
    struct loader loader = loader_for(capture, profile);
    loader_open(&loader, "AICORE_FREQ", "timestampNs deviceId freq");
    while (loader_next(&loader))
        frequency_point_add(profile->frequency_point, (struct frequency_point_row){.time = loaded_time(&loader, 0),
                                                                                   .device = loaded_device(&loader, 1),
                                                                                   .mhz = loaded_id(&loader, 2, 0)});
    loader_free(&loader);
    table_sort(&profile->frequency_point->any, profile->frequency_point->time);
}
