/* What the database has beside the work itself: garbage collections and the frequency. */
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
