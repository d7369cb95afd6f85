/*
 * The model of one rank, as one pass or writer sees it. Only the tables that it declared are there; the others are
 * NULL. A table has one producer and is read-only afterwards; one without a producer in this capture is empty.
 */
#ifndef MODEL_PROFILE_H
#define MODEL_PROFILE_H

#include "analyse/base/workers.h"
#include "analyse/model/facts.h"
#include "analyse/model/problems.h"
#include "analyse/model/tables.h"

#define TABLE(name, purpose, columns) struct name##_table *name;
struct profile {
    struct memory *memory;
    struct strings *strings;
    const struct facts *facts;
    struct problem_log *problem_log;
    uint64_t raw_bytes; /* of the whole capture, for sizing what depends on it */
    struct worker *worker;
    union {
        struct table *tables[TABLE_COUNT];
        struct {
#include "schemas/tables.def"
        };
    };
};
#undef TABLE

static inline string_id intern(const struct profile *profile, const char *text)
{
    return strings_add_text(profile->strings, text);
}

static inline const char *text_of(const struct profile *profile, string_id id)
{
    return strings_text(profile->strings, id);
}

static inline bool has_trait(const struct profile *profile, enum trait trait)
{
    return profile->facts->traits & trait;
}

/* Whether --steps or --time keeps what starts then. These read the table `selection`. */
bool keeps_host_time(const struct profile *profile, int64_t time);
bool keeps_device_time(const struct profile *profile, int64_t time);
/* For a capture without steps: narrows a span to what --time keeps. --steps keeps nothing of it. */
void narrow_to_selection(const struct profile *profile, int64_t *start, int64_t *end);

/* Reads the table `device_shift`. A device that is not in it has a shift of 0. */
struct device_shift_row shift_of_device(const struct profile *profile, uint32_t device);

#endif
