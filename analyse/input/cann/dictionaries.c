/* hash_dic and type_info_dic: lines of a key, a colon and a text. */
#include "analyse/input/cann/host_names.h"

static const struct framing LINES = {.ends_every_line = true};

/* The types that tell kernels, copies and collectives apart, as every real dictionary seen so far numbers them. */
static const struct {
    uint32_t level, type;
    const char *name;
} USUAL_TYPES[] = {
    {LEVEL_RUNTIME, 0, "KERNEL_AICORE"},
    {LEVEL_RUNTIME, 1, "KERNEL_AICPU"},
    {LEVEL_RUNTIME, 2, "EVENT_RECORD"},
    {LEVEL_RUNTIME, 3, "EVENT_WAIT"},
    {LEVEL_RUNTIME, 5, "MEMCPY_ASYNC"},
    {LEVEL_RUNTIME, 13, "MODEL_EXECUTE"},
    {LEVEL_RUNTIME, 14, "NOTIFY_WAIT"},
    {LEVEL_RUNTIME, 15, "NOTIFY_RECORD"},
    {LEVEL_RUNTIME, 16, "RDMA_SEND"},
    {LEVEL_RUNTIME, 26, "PROFILER_TRACE_EX"},
    {LEVEL_RUNTIME, 50, "STARS_COMMON"},
    {LEVEL_RUNTIME, 52, "FFTS_PLUS"},
    {LEVEL_RUNTIME, 64, "PROFILING_ENABLE"},
    {LEVEL_RUNTIME, 65, "PROFILING_DISABLE"},
    {LEVEL_RUNTIME, 66, "KERNEL_AIVEC"},
    {LEVEL_RUNTIME, 108, "KERNEL_MIX_AIC"},
    {LEVEL_RUNTIME, 109, "KERNEL_MIX_AIV"},
    {LEVEL_HCCL, 65537, "master"},
    {LEVEL_HCCL, 65538, "slave"},
    {LEVEL_NODE, 5, "launch"},
};

static bool parse_type_key(const char *text, size_t length, uint64_t *key)
{
    const char *bar = memchr(text, '_', length);
    uint64_t level, type;
    if (!bar || !parse_unsigned(text, (size_t)(bar - text), &level) ||
        !parse_unsigned(bar + 1, length - (size_t)(bar + 1 - text), &type))
        return false;
    *key = key_of_pair((uint32_t)level, (uint32_t)type);
    return true;
}

/* Texts may hold line ends, so a line without a key is no damage; like the vendor, we keep only the first line. */
static bool next_entry(struct reader *reader, const struct profile *profile,
                       bool (*parse_key)(const char *, size_t, uint64_t *), int64_t *key, string_id *text)
{
    while (reader_next(reader)) {
        const char *line = (const char *)reader->record.bytes;
        size_t length = reader->record.size;
        length -= length && line[length - 1] == '\r';
        const char *colon = memchr(line, ':', length);
        uint64_t number;
        if (colon && parse_key(line, (size_t)(colon - line), &number)) {
            *key = (int64_t)number;
            *text = strings_add(profile->strings, colon + 1, length - (size_t)(colon + 1 - line));
            return true;
        }
        reader_skip(reader);
    }
    return false;
}

void decode_dictionaries(const struct capture *capture, struct profile *profile)
{
    struct reader reader = reader_open(capture, KIND_HASHES, &LINES);
    for (struct hash_name_row row; next_entry(&reader, profile, parse_unsigned, &row.key, &row.text);)
        hash_name_add(profile->hash_name, row);
    reader_close(&reader);

    /* The last entry for a key wins, so these only fill in for what was lost. */
    size_t usual = capture_may_lack_part_of(capture, KIND_TYPES) ? COUNT_OF(USUAL_TYPES) : 0;
    for (size_t i = 0; i < usual; i++)
        type_name_add(profile->type_name,
                      (struct type_name_row){(int64_t)key_of_pair(USUAL_TYPES[i].level, USUAL_TYPES[i].type),
                                             intern(profile, USUAL_TYPES[i].name)});
    reader = reader_open(capture, KIND_TYPES, &LINES);
    for (struct type_name_row row; next_entry(&reader, profile, parse_type_key, &row.key, &row.text);)
        type_name_add(profile->type_name, row);
    reader_close(&reader);
}
