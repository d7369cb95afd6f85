/* What a kernel is listed as. */
#ifndef MODEL_KERNEL_TYPES_H
#define MODEL_KERNEL_TYPES_H

#include "analyse/model/profile.h"

/*
 * Level 0 and traces record no types. But the name of a kernel that an aclnn function launches ends with its type, and
 * MindSpore's are like Default/network/Cast-op239.
 */
static inline string_id kernel_type_or_name(const struct profile *profile, string_id type, string_id name)
{
    if (*text_of(profile, type) && !text_equal(text_of(profile, type), "N/A"))
        return type;
    const char *text = text_of(profile, name), *last = strrchr(text, '_');
    const char *scope = strrchr(text, '/'), *number = scope ? strstr(scope, "-op") : NULL;
    if (number && number > scope + 1)
        return strings_add(profile->strings, scope + 1, (size_t)(number - scope - 1));
    return starts_with(text, "aclnn") && last && last[1] ? intern(profile, last + 1) : name;
}

#endif
