/* The facts from the side files, as the small tables that the databases show. */
#include "analyse/capture/decoder.h"

#include <stdlib.h>

static void add_metadata(struct profile *profile, const char *name, const char *value)
{
    metadata_add(profile->metadata, (struct metadata_row){intern(profile, name), intern(profile, value)});
}

void decode_session(const struct capture *capture, struct profile *profile)
{
    const struct facts *facts = &capture->facts;
    session_add(profile->session, (struct session_row){facts->start, facts->end, intern(profile, facts->host_uid),
                                                       intern(profile, facts->host_name)});
    string_id chip = facts->chip ? intern(profile, facts->chip->name) : NO_STRING;
    for (size_t i = 0; i < facts->device_count; i++)
        device_add(profile->device, (struct device_row){facts->devices[i].id, facts->rank, chip});
    if (!facts->device_count)
        device_add(profile->device, (struct device_row){-1, facts->rank, NO_STRING});

    if (has_trait(profile, TRAIT_DEVICE)) {
        add_metadata(profile, "SCHEMA_VERSION", "1.2.0");
        add_metadata(profile, "SCHEMA_VERSION_MAJOR", "1");
        add_metadata(profile, "SCHEMA_VERSION_MINOR", "2");
        add_metadata(profile, "SCHEMA_VERSION_MICRO", "0");
    }
    add_metadata(profile, "NPUPROF_SCHEMA_VERSION", "1");
    const char *name;
    json_t *value;
    json_object_foreach(facts->metadata, name, value)
    {
        char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
        if (!text)
            memory_exhausted(profile->memory, "out of memory");
        add_metadata(profile, name, text);
        free(text);
    }
}
