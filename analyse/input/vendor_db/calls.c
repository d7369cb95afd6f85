/* CANN_API and MSTX_EVENTS of the vendor's database. */
#include "analyse/input/vendor_db/loader.h"
#include "analyse/model/sort.h"
#include "schemas/enumerations.h"

/* The database keeps a call's level and name, and not its item. */
static row_id add_db_api(struct profile *profile, uint32_t level, string_id name)
{
    const char *level_name = enumerator_name(API_LEVELS, level), *prefix = enumerator_name(API_LEVEL_PREFIXES, level);
    struct api_row api = {
        .level = level,
        .level_name = intern(profile, level_name ? level_name : ""),
        .name = name,
        .label = strings_printf(profile->strings, "%s@%s", prefix ? prefix : "Api", text_of(profile, name)),
        .mode = name};
    api.roles = api_roles(profile, &api);
    return api_add(profile->api, api);
}

void decode_db_calls(const struct capture *capture, struct profile *profile)
{
    struct key_map apis = {.memory = profile->memory};
    struct loader loader = loader_for(capture, profile);
    loader_open(&loader, "CANN_API", "startNs endNs type globalTid connectionId name");
    while (loader_next(&loader)) {
        struct call_row call = {
            .thread = loaded_id(&loader, 3, 0), .connection = loaded_id(&loader, 4, NO_ID), .in_session = true};
        if (!loaded_span(&loader, 0, &call.start, &call.end))
            continue;
        uint32_t level = loaded_id(&loader, 2, 0);
        string_id name = loaded_string(&loader, 5);
        row_id *api = key_map_at(&apis, key_of_pair(level, name));
        if (*api == NO_ROW)
            *api = add_db_api(profile, level, name);
        call.api = *api;
        call_add(profile->call, call);
    }
    loader_free(&loader);
    key_map_free(&apis);
    order_calls(profile);
}

struct key_map calls_by_connection(const struct profile *profile)
{
    struct key_map calls = {.memory = profile->memory};
    for (row_id call = 0; call < profile->call->count; call++)
        *key_map_at(&calls, profile->call->connection[call]) = call;
    return calls;
}

void decode_db_markers(const struct capture *capture, struct profile *profile)
{
    struct loader loader = loader_for(capture, profile);
    loader_open(&loader, "MSTX_EVENTS", "startNs endNs eventType message globalTid domainId connectionId");
    while (loader_next(&loader)) {
        int64_t start = loaded_time(&loader, 0);
        marker_add(profile->marker, (struct marker_row){.start = start,
                                                        .end = MAX(loaded_time(&loader, 1), start),
                                                        .pid = loaded_pid(&loader, 4),
                                                        .thread = loaded_id(&loader, 4, 0),
                                                        .event = loaded_id(&loader, 2, 0),
                                                        .message = loaded_string(&loader, 3),
                                                        .domain = loaded_string(&loader, 5),
                                                        .connection = loaded_integer(&loader, 6, -1)});
    }
    loader_free(&loader);
    table_sort(&profile->marker->any, profile->marker->start);
}
