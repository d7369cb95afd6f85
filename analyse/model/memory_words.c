#include "analyse/model/memory_words.h"

#include "analyse/base/files.h"

#include <inttypes.h>

const char *word_bytes(struct memory *memory, int64_t bytes)
{
    if (bytes < (int64_t)KIB)
        return memory_printf(memory, "%" PRId64 " bytes", bytes);
    bool is_small = bytes < (int64_t)MIB;
    double amount = (double)bytes / (double)(is_small ? KIB : MIB);
    return memory_printf(memory, amount < 1000 ? "%.4g %s" : "%.0f %s", amount, is_small ? "KiB" : "MiB");
}

const char *word_site(struct memory *memory, const char *operator, const char * line)
{
    return memory_printf(memory, "%s%s%s", *operator ? operator : "code outside any operator", *line ? " at " : "",
                         path_name(line));
}
