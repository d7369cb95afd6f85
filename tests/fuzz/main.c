/*
 * The libFuzzer entry points of every target. An input is a folder, packed as files that each follow a line
 * "<size> <path>", with '*' in front if the file may be mutated. $FUZZ_RUNNER names what runs on the folder, which is
 * unpacked below $FUZZ_FOLDER.
 */
#include "analyse/base/files.h"
#include "tests/fuzz/runners.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MOST_FILES 512
#define LONGEST_PATH 256
/* Mutations that keep a file's size keep its records in place, and reach the code behind the reader. */
#define PATCH_BYTES 256

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

struct packed_file {
    char path[LONGEST_PATH];
    bool is_mutable;
    size_t head, start, size; /* where its line and its bytes are in the input */
};

static size_t list_files(const uint8_t *data, size_t size, struct packed_file *files)
{
    size_t count = 0;
    for (size_t at = 0; at < size && count < MOST_FILES; count++) {
        struct packed_file *file = &files[count];
        const uint8_t *end = memchr(data + at, '\n', MIN(size - at, LONGEST_PATH));
        if (!end)
            break;
        char line[LONGEST_PATH] = "", *path;
        memcpy(line, data + at, (size_t)(end - data) - at);
        *file = (struct packed_file){.is_mutable = *line == '*', .head = at, .start = (size_t)(end - data) + 1};
        file->size = strtoul(line + file->is_mutable, &path, 10);
        if (file->size > size - file->start || *path != ' ' || !path[1] || strstr(path, ".."))
            break;
        snprintf(file->path, sizeof file->path, "%s", path + 1);
        at = file->start + file->size;
    }
    return count;
}

static void unpack(struct memory *memory, const char *folder, const uint8_t *data, const struct packed_file *file)
{
    struct error error;
    const char *path = memory_printf(memory, "%s/%s", folder, file->path);
    make_folders(memory_printf(memory, "%.*s", (int)(path_name(path) - path), path), &error);
    int out = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (out < 0 || !write_fully(out, data + file->start, file->size))
        abort();
    close(out);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind;
    return place->level ? remove(path) : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct packed_file files[MOST_FILES];
    const char *name = getenv("FUZZ_RUNNER"), *root = getenv("FUZZ_FOLDER");
    const struct runner *runner = RUNNERS;
    while (runner->name && name && !text_equal(runner->name, name))
        runner++;
    if (!name || !root || !runner->name) {
        fputs("start this through tests/fuzz/run.py\n", stderr);
        exit(EXIT_FAILURE);
    }
    struct memory *memory = memory_create(NULL);
    struct error error;
    char *own = path_join(memory, root, "npuprof-fuzz");
    char *folder = path_join(memory, own, "in"), *output = path_join(memory, own, "out");
    nftw(own, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    if (!make_folders(folder, &error) || !make_folders(output, &error))
        abort();
    for (size_t i = 0, count = list_files(data, size, files); i < count; i++)
        unpack(memory, folder, data, &files[i]);
    runner->run(memory, folder, output);
    memory_destroy(memory);
    return 0;
}

static size_t mutate_file(uint8_t *data, size_t size, size_t most, const struct packed_file *file)
{
    size_t end = file->start + file->size, room = file->size + PATCH_BYTES;
    if (size + 2 * PATCH_BYTES > most)
        return size;
    uint8_t *bytes = malloc(room);
    if (!bytes)
        abort();
    memcpy(bytes, data + file->start, file->size);
    size_t length = LLVMFuzzerMutate(bytes, file->size, room);
    char line[2 * LONGEST_PATH];
    size_t start = file->head + (size_t)snprintf(line, sizeof line, "*%zu %s\n", length, file->path);
    memmove(data + start + length, data + end, size - end);
    memcpy(data + file->head, line, start - file->head);
    memcpy(data + start, bytes, length);
    free(bytes);
    return start + length + size - end;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    static struct packed_file files[MOST_FILES];
    size_t count = 0;
    for (size_t i = 0, all = list_files(data, size, files); i < all; i++)
        if (files[i].is_mutable)
            files[count++] = files[i];
    if (!count)
        return size;
    const struct packed_file *file = &files[(size_t)rand_r(&seed) % count];
    if (file->size < 2 * PATCH_BYTES || rand_r(&seed) % 3 == 0)
        return mutate_file(data, size, most, file);
    for (int patches = 1 + rand_r(&seed) % 8; patches--;)
        LLVMFuzzerMutate(data + file->start + (size_t)rand_r(&seed) % (file->size - PATCH_BYTES + 1), PATCH_BYTES,
                         PATCH_BYTES);
    return size;
}
