#include "collect/common/processes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "collect/common/files.h"
#include "collect/common/message.h"

char process_state(long pid, long *parent)
{
    char path[64];
    char stat[512];
    format_text(path, sizeof(path), "/proc/%ld/stat", pid);
    const char *after_name = read_small_file(path, stat, sizeof(stat)) > 0 ? strrchr(stat, ')') : NULL;
    if (!after_name || strlen(after_name) < 4)
        return 'Z';
    *parent = strtol(after_name + 3, NULL, 10);
    return after_name[2];
}

static bool descends_from(long pid, pid_t ancestor)
{
    for (int depth = 0; pid > 1 && pid != ancestor && depth < 256; depth++)
        if (process_state(pid, &pid) == 'Z')
            return false;
    return pid == ancestor;
}

void list_processes(pid_t job, char *list, size_t size)
{
    size_t used = (size_t)snprintf(list, size, "%d", (int)job);
    struct listing all = list_folder("/proc");
    for (int i = 0; i < all.count && used + 16 < size; i++) {
        long pid = strtol(all.entries[i]->d_name, NULL, 10);
        if (pid != job && descends_from(pid, job))
            used += (size_t)snprintf(list + used, size - used, ",%ld", pid);
    }
    listing_free(&all);
}
