#include "analyse/base/files.h"
#include "analyse/cli/common_options.h"
#include "analyse/engine/resources.h"
#include "tests/unit/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static void put_file(struct memory *memory, const char *root, const char *folder, const char *name, const char *text)
{
    struct error error;
    char *path = path_join(memory, root, folder);
    FILE *file = make_folders(path, &error) ? fopen(path_join(memory, path, name), "w") : NULL;
    CU_ASSERT(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

TEST(the_default_limits_follow_cgroups_and_slurm)
{
    char root[] = "/tmp/npuprof-test-XXXXXX";
    CU_ASSERT_PTR_NOT_NULL(mkdtemp(root));
    struct memory *memory = memory_create(NULL);
    put_file(memory, root, "proc/self", "cgroup", "0::/job/step\n");
    put_file(memory, root, "sys/fs/cgroup/job/step", "memory.max", "max\n");
    put_file(memory, root, "sys/fs/cgroup/job", "memory.max", "419430400\n");
    put_file(memory, root, "sys/fs/cgroup/job", "cpu.max", "100000 100000\n");
    CU_ASSERT_EQUAL(allowed_memory(memory, root), 300 * MIB);
    CU_ASSERT_EQUAL(allowed_cores(memory, root), 1);

    put_file(memory, root, "proc/self", "cgroup", "5:cpuset:/\n4:memory:/old\n");
    put_file(memory, root, "sys/fs/cgroup/memory/old", "memory.limit_in_bytes", "209715200\n");
    CU_ASSERT_EQUAL(allowed_memory(memory, root), 150 * MIB);
    setenv("SLURM_MEM_PER_NODE", "100", 1);
    CU_ASSERT_EQUAL(allowed_memory(memory, root), 75 * MIB);
    unsetenv("SLURM_MEM_PER_NODE");
    memory_destroy(memory);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

TEST(sizes_are_powers_of_1024)
{
    size_t bytes = 0;
    CU_ASSERT(parse_size("96M", &bytes) && bytes == 96 * MIB);
    CU_ASSERT(parse_size("1.5GiB", &bytes) && bytes == 1536 * MIB);
    CU_ASSERT(parse_size("4096", &bytes) && bytes == 4096);
    CU_ASSERT_FALSE(parse_size("2X", &bytes));
    CU_ASSERT_FALSE(parse_size("-1G", &bytes));
}
