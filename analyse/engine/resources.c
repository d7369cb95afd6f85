#include "analyse/engine/resources.h"

#include "analyse/base/files.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define UNLIMITED 1e30

/* The numbers at the start of a file; UNLIMITED for one that is missing, negative or "max". */
static void read_numbers(struct memory *memory, const char *folder, const char *name, double numbers[2])
{
    char *path = path_join(memory, folder, name);
    struct buffer text = {.memory = memory};
    struct error error;
    char *next = (char *)(read_text_file(path, &text, &error) ? buffer_text(&text) : "");
    for (size_t i = 0; i < 2; i++) {
        numbers[i] = strtod(next, &next);
        numbers[i] = numbers[i] > 0 ? numbers[i] : UNLIMITED;
    }
    buffer_free(&text);
    memory_free(memory, path);
}

static double memory_of_group(struct memory *memory, const char *folder, bool is_unified)
{
    double limit[2];
    read_numbers(memory, folder, is_unified ? "memory.max" : "memory.limit_in_bytes", limit);
    return limit[0];
}

static double cores_of_group(struct memory *memory, const char *folder, bool is_unified)
{
    double quota[2], period[2];
    read_numbers(memory, folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (!is_unified)
        read_numbers(memory, folder, "cpu.cfs_period_us", period);
    return quota[0] == UNLIMITED ? UNLIMITED : quota[0] / (is_unified ? quota[1] : period[0]);
}

static bool names_controller(const char *list, const char *controller)
{
    const char *found = strstr(list, controller);
    while (found && !strchr(",", found[strlen(controller)]))
        found = strstr(found + 1, controller);
    return found;
}

/* The tightest limit of this process's cgroups and their ancestors, in either version of the hierarchy. */
static double cgroup_limit(struct memory *memory, const char *root, const char *controller,
                           double (*limit_of)(struct memory *, const char *, bool))
{
    double limit = UNLIMITED;
    char *path = memory_printf(memory, "%s/proc/self/cgroup", root), *lines = NULL;
    struct buffer text = {.memory = memory};
    struct error error;
    if (read_text_file(path, &text, &error))
        lines = (char *)buffer_text(&text);
    for (char *line; (line = strsep(&lines, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line || (*controllers && !names_controller(controllers, controller)))
            continue;
        for (char *end = line + strlen(line); end; end = strrchr(line, '/')) {
            *end = '\0';
            char *folder = memory_printf(memory, "%s/sys/fs/cgroup/%s%s", root, controllers, line);
            double of_group = limit_of(memory, folder, !*controllers);
            limit = MIN(limit, of_group);
            memory_free(memory, folder);
        }
    }
    buffer_free(&text);
    memory_free(memory, path);
    return limit;
}

static double variable(const char *name)
{
    const char *text = getenv(name);
    double value = text ? strtod(text, NULL) : 0;
    return value > 0 ? value : UNLIMITED;
}

unsigned allowed_cores(struct memory *memory, const char *root)
{
    cpu_set_t mask;
    double cores =
        sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : (double)sysconf(_SC_NPROCESSORS_ONLN);
    double limits[] = {cgroup_limit(memory, root, "cpu", cores_of_group) + 0.5, variable("SLURM_CPUS_PER_TASK")};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        cores = MIN(cores, limits[i]);
    return (unsigned)MAX(cores, 1);
}

unsigned share_of_cores(unsigned allowed, unsigned sharers)
{
    long even_share = sysconf(_SC_NPROCESSORS_ONLN) / sharers;
    return sharers == 1 ? allowed : (unsigned)MAX(MIN(allowed, even_share), 1);
}

static double resource_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? (double)limit.rlim_cur : UNLIMITED;
}

size_t allowed_memory(struct memory *memory, const char *root)
{
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double limits[] = {cgroup_limit(memory, root, "memory", memory_of_group), resource_limit(RLIMIT_DATA),
                       variable("SLURM_MEM_PER_NODE") * MIB,
                       variable("SLURM_MEM_PER_CPU") * MIB * allowed_cores(memory, root)};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        bytes = MIN(bytes, limits[i]);
    /* The rest is for the page cache, and for whatever else runs under the same limit. */
    return (size_t)(bytes * 0.75);
}

const char *scratch_folder(void)
{
    const char *candidates[] = {getenv("SLURM_TMPDIR"), getenv("TMPDIR"), "/var/tmp"};
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i] && is_folder(candidates[i]) && access(candidates[i], W_OK | X_OK) == 0)
            return candidates[i];
    return "/tmp";
}
