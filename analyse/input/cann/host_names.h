/* What the decoders of CANN's host records share: their framing, their head, and the two dictionaries. */
#ifndef INPUT_CANN_HOST_NAMES_H
#define INPUT_CANN_HOST_NAMES_H

#include "analyse/capture/decoder.h"
#include "schemas/enumerations.h"

#define KIND_HASHES "additional.hash_dic"
#define KIND_TYPES "additional.type_info_dic"

extern const struct framing COMPACT_FRAMING, ADDITIONAL_FRAMING, VARIABLE_FRAMING;

static inline uint32_t host_level(const struct reader *reader)
{
    return record_u16(reader->record, 2);
}

static inline uint32_t host_thread(const struct reader *reader)
{
    return record_u32(reader->record, 8);
}

static inline int64_t host_time(const struct reader *reader)
{
    return reader_host_time(reader, 16);
}

/* One decoder's view of the dictionaries. A key that they lack is named by its number. */
struct names {
    struct strings *strings;
    struct key_map hashes, types, numbers;
    struct key_map unknown_hashes, unknown_types;
};

/* Reads the tables hash_name and type_name. The owner calls names_free. */
struct names names_for(const struct profile *profile);
void names_free(struct names *names);
/* Counts the keys that had no name as damage, if their dictionary is absent or has lost bytes. */
void names_report_lost(const struct names *names, const struct capture *capture);

string_id name_of_hash(struct names *names, uint64_t hash);
string_id name_of_type(struct names *names, uint32_t level, uint32_t type);
string_id name_of_number(struct names *names, uint64_t number);

/* The enumerator's name, or else the number. */
void add_enumerator(struct buffer *out, const struct enumerator *list, uint32_t value);

#endif
