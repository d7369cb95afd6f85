#include "export/json/metadata.h"

#include "analyse/base/json.h"
#include "export/core/functions.h"
#include "schemas/version.h"

#include <stdlib.h>

#define METADATA_FORMAT 1

static json_t *integer_or_null(int64_t value, bool is_known)
{
    return is_known ? json_integer(value) : json_null();
}

json_t *describe_capture(const struct profile *profile)
{
    const struct facts *facts = profile->facts;
    json_t *devices = json_array();
    for (size_t i = 0; i < facts->device_count; i++)
        json_array_append_new(devices, json_integer(facts->devices[i].id));
    json_t *about = json_pack("{si ss}", "format", METADATA_FORMAT, "version", NPUPROF_VERSION);
    json_object_set_new(about, "status",
                        json_string(problems_include_damage(profile->problem_log) ? "partial" : "complete"));
    json_object_set_new(about, "rank", integer_or_null(facts->rank, facts->rank >= 0));
    json_object_set_new(about, "host", json_of_bytes(profile->memory, facts->host_name));
    json_object_set_new(about, "devices", devices);
    json_object_set_new(about, "chip", facts->chip ? json_string(facts->chip->name) : json_null());
    json_object_set_new(about, "platform", integer_or_null(facts->chip ? facts->chip->platform : 0, facts->chip));
    json_object_set_new(about, "level", json_of_bytes(profile->memory, facts->level));
    json_object_set_new(about, "cann_version", json_of_bytes(profile->memory, facts->cann_version));
    json_object_set_new(about, "torch_npu_version", json_of_bytes(profile->memory, facts->torch_npu_version));
    json_object_set_new(about, "start_ns", integer_or_null(facts->start, facts->start));
    json_object_set_new(about, "end_ns", integer_or_null(facts->end, facts->end != NO_INTEGER));
    json_object_set_new(about, "clocks", json_deep_copy(facts->clocks));
    json_object_set_new(about, "inputs", problems_list_inputs(profile->problem_log));
    json_object_set_new(about, "problems", problems_list(profile->problem_log, true));
    json_object_set_new(about, "notes", problems_list(profile->problem_log, false));
    return about;
}

/* The capture's own keys stay at the top, where the vendor's tools look for them. */
bool write_metadata(const struct profile *profile, struct sink *sink, struct error *error)
{
    json_t *document = json_deep_copy(profile->facts->metadata);
    json_object_set_new(document, "npuprof", describe_capture(profile));
    char *text = json_dumps(document, JSON_INDENT(2));
    json_decref(document);
    if (!text)
        memory_exhausted(profile->memory, "out of memory");
    bool written = sink_write(sink, text, strlen(text), error) && sink_write(sink, "\n", 1, error);
    free(text);
    return written;
}
