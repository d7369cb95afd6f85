/* A profile with every table, all empty, for tests that fill a few by hand. */
#ifndef TESTS_BARE_PROFILE_H
#define TESTS_BARE_PROFILE_H

#include "analyse/model/passes.h"
#include "tests/unit/unit.h"

#define ASSERT_TEXT(profile, id, expected) CU_ASSERT_STRING_EQUAL(text_of(profile, id), expected)

static inline struct profile bare_profile(const struct facts *facts)
{
    struct memory *memory = memory_create(NULL);
    struct profile profile = {memory, strings_create(memory), facts, .worker = NULL};
    for (size_t table = 0; table < TABLE_COUNT; table++)
        profile.tables[table] = table_create(memory, &TABLE_SCHEMAS[table]);
    return profile;
}

static inline void bare_profile_free(struct profile *profile)
{
    strings_destroy(profile->strings);
    memory_destroy(profile->memory);
}

#endif
